// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(12 // (torch.ones(3).size(0) * 12) + 5)
// Stock: <[8],f32> with --torch-lower-to-backend-contract; <[8],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[5],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %int3 = torch.constant.int 3
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %int12 = torch.constant.int 12
  %int5 = torch.constant.int 5
  %0 = torch.prim.ListConstruct %int3 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.ones %0, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  %2 = torch.aten.size.int %1, %int0 : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %3 = torch.aten.mul.int %2, %int12 : !torch.int, !torch.int -> !torch.int
  %4 = torch.aten.floordiv.int %int12, %3 : !torch.int, !torch.int -> !torch.int
  %5 = torch.aten.add.int %4, %int5 : !torch.int, !torch.int -> !torch.int
  %6 = torch.prim.ListConstruct %5 : (!torch.int) -> !torch.list<int>
  %7 = torch.aten.ones %6, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %7 : !torch.vtensor<[?],f32>
}
