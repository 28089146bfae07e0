// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor(torch.tensor([1., 0., 2., 0.]).nonzero().size(0)) + 1))
// Stock: <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline
// Note: the oracle shows one input; the size follows the data

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[?],f32>
func.func @main(%arg0: !torch.vtensor<[4],f32>) -> !torch.vtensor<[?],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.aten.nonzero %arg0 : !torch.vtensor<[4],f32> -> !torch.vtensor<[?,1],si64>
  %1 = torch.aten.size.int %0, %int0 : !torch.vtensor<[?,1],si64>, !torch.int -> !torch.int
  %2 = torch.prim.NumToTensor.Scalar %1 : !torch.int -> !torch.vtensor<[],si64>
  %3 = torch.aten.add.Scalar %2, %int1, %int1 : !torch.vtensor<[],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],si64> -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
