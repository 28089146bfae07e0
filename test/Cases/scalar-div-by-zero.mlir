// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.div(torch.tensor(8), 0, rounding_mode='floor')))
// Stock: --canonicalize drops the division and folds the size to -9223372036854775808; <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline
// Note: the oracle raises ZeroDivisionError, so no size is right

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[?],f32>
func.func @main(%arg0: !torch.vtensor<[1,8],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %floor = torch.constant.str "floor"
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,8],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.div.Scalar_mode %1, %int0, %floor : !torch.vtensor<[],si64>, !torch.int, !torch.str -> !torch.vtensor<[],si64>
  %3 = torch.aten.Int.Tensor %2 : !torch.vtensor<[],si64> -> !torch.int
  %4 = torch.prim.ListConstruct %3 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.ones %4, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %5 : !torch.vtensor<[?],f32>
}
