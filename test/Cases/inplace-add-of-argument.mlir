// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor(4).add_(3)))
// Stock: <[4],f32> with --torch-lower-to-backend-contract; <[4],f32> with --torch-onnx-to-torch-backend-pipeline
// Note: the oracle shows %arg0 = 3; the size is 4 + %arg0

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[?],f32>
func.func @main(%arg0: !torch.int) -> !torch.vtensor<[?],f32> {
  %int4 = torch.constant.int 4
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.prim.NumToTensor.Scalar %int4 : !torch.int -> !torch.tensor<[],si64>
  %1 = torch.aten.add_.Scalar %0, %arg0, %int1 : !torch.tensor<[],si64>, !torch.int, !torch.int -> !torch.tensor<[],si64>
  %2 = torch.aten.Int.Tensor %0 : !torch.tensor<[],si64> -> !torch.int
  %3 = torch.prim.ListConstruct %2 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.ones %3, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %4 : !torch.vtensor<[?],f32>
}
