// RUN: torch-mlir-static-opt --torch-static-decompose=target=stablehlo --torch-static-legalize=target=stablehlo %s | FileCheck %s

// Reductions that lower without complaint, to wrong values.

// CHECK-LABEL: @bf16_sum_adds_in_f32(
// CHECK: aten.sum.dim_IntList {{.*}} -> !torch.vtensor<[4],f32>
func.func @bf16_sum_adds_in_f32(%x: !torch.vtensor<[4,600],bf16>) -> !torch.vtensor<[4],bf16> {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %none = torch.constant.none
  %list1 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %y = torch.aten.sum.dim_IntList %x, %list1, %false, %none : !torch.vtensor<[4,600],bf16>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[4],bf16>
  return %y : !torch.vtensor<[4],bf16>
}

// CHECK-LABEL: @f16_mean_divides_in_f32(
// CHECK: aten.div.Tensor {{.*}} -> !torch.vtensor<[4],f32>
func.func @f16_mean_divides_in_f32(%x: !torch.vtensor<[4,600],f16>) -> !torch.vtensor<[4],f16> {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %none = torch.constant.none
  %list1 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %y = torch.aten.mean.dim %x, %list1, %false, %none : !torch.vtensor<[4,600],f16>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}

// CHECK-LABEL: @argmax_looks_for_nan(
// CHECK: aten.ne.Tensor %arg0, %arg0
// CHECK: aten.where.self
func.func @argmax_looks_for_nan(%x: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4],si64> {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %y = torch.aten.argmax %x, %int1, %false : !torch.vtensor<[4,6],f32>, !torch.int, !torch.bool -> !torch.vtensor<[4],si64>
  return %y : !torch.vtensor<[4],si64>
}
