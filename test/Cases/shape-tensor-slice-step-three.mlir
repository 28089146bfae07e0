// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor([2, 3, 5, 7])[0:4:3][1]))
// Stock: SIGSEGV with --canonicalize; SIGSEGV with --torch-lower-to-backend-contract; SIGSEGV with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[7],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[2,3,5,7],f32>) -> !torch.vtensor<[?],f32> {
  %int0 = torch.constant.int 0
  %int4 = torch.constant.int 4
  %int3 = torch.constant.int 3
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.aten._shape_as_tensor %arg0 : !torch.vtensor<[2,3,5,7],f32> -> !torch.vtensor<[4],si64>
  %1 = torch.aten.slice.Tensor %0, %int0, %int0, %int4, %int3 : !torch.vtensor<[4],si64>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[2],si64>
  %2 = torch.aten.select.int %1, %int0, %int1 : !torch.vtensor<[2],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %3 = torch.aten.Int.Tensor %2 : !torch.vtensor<[],si64> -> !torch.int
  %4 = torch.prim.ListConstruct %3 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.ones %4, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %5 : !torch.vtensor<[?],f32>
}
