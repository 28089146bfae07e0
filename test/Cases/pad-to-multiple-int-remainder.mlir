// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(13 + torch.ops.aten.remainder.int(-13, 8))
// Stock: <[8],f32> with --torch-lower-to-backend-contract; <[8],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[16],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,13],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %int8 = torch.constant.int 8
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,13],f32>, !torch.int -> !torch.int
  %1 = torch.aten.neg.int %0 : !torch.int -> !torch.int
  %2 = torch.aten.remainder.int %1, %int8 : !torch.int, !torch.int -> !torch.int
  %3 = torch.aten.add.int %0, %2 : !torch.int, !torch.int -> !torch.int
  %4 = torch.prim.ListConstruct %3 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.ones %4, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %5 : !torch.vtensor<[?],f32>
}
