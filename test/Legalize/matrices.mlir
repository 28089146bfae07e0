// RUN: torch-mlir-static-opt --torch-static-legalize=target=linalg-on-tensors %s | FileCheck %s

// CHECK-LABEL: @determinant_looks_for_a_pivot(
// CHECK: aten.abs
// CHECK: aten.max.dim
// CHECK-NOT: linalg_det
func.func @determinant_looks_for_a_pivot(%x: !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[],f32> {
  %0 = torch.aten.linalg_det %x : !torch.vtensor<[2,2],f32> -> !torch.vtensor<[],f32>
  return %0 : !torch.vtensor<[],f32>
}
