// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor([2, 3, 5]).prod()))
// Stock: <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[30],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[2,3,5],f32>) -> !torch.vtensor<[?],f32> {
  %none = torch.constant.none
  %0 = torch.aten._shape_as_tensor %arg0 : !torch.vtensor<[2,3,5],f32> -> !torch.vtensor<[3],si64>
  %1 = torch.aten.prod %0, %none : !torch.vtensor<[3],si64>, !torch.none -> !torch.vtensor<[],si64>
  %2 = torch.aten.Int.Tensor %1 : !torch.vtensor<[],si64> -> !torch.int
  %3 = torch.prim.ListConstruct %2 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.ones %3, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %4 : !torch.vtensor<[?],f32>
}
