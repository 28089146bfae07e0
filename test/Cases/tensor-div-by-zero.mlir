// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.div(torch.tensor(8), torch.tensor(0), rounding_mode='floor')))
// Stock: SIGFPE with --canonicalize; SIGFPE with --torch-lower-to-backend-contract; SIGFPE with --torch-onnx-to-torch-backend-pipeline
// Note: the oracle raises ZeroDivisionError, so no size is right

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[?],f32>
func.func @main(%arg0: !torch.vtensor<[1,8],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %floor = torch.constant.str "floor"
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,8],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.vtensor.literal(dense<0> : tensor<si64>) : !torch.vtensor<[],si64>
  %3 = torch.aten.div.Tensor_mode %1, %2, %floor : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.str -> !torch.vtensor<[],si64>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],si64> -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
