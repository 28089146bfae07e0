// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Ops that give back an operand disappear, and only those.

// CHECK-LABEL: @adding_zero_and_cancelling(
// CHECK-NEXT: return %arg0
func.func @adding_zero_and_cancelling(%a: !torch.int, %b: !torch.int) -> !torch.int {
  %int0 = torch.constant.int 0
  %same = torch.aten.add.int %a, %int0 : !torch.int, !torch.int -> !torch.int
  %sum = torch.aten.add.int %same, %b : !torch.int, !torch.int -> !torch.int
  %back = torch.aten.sub.int %sum, %b : !torch.int, !torch.int -> !torch.int
  return %back : !torch.int
}

// CHECK-LABEL: @whole_slice_with_a_free_batch(
// CHECK-NEXT: torch.aten.relu %arg0 : !torch.vtensor<[?,8],f32> -> !torch.vtensor<[?,8],f32>
func.func @whole_slice_with_a_free_batch(%x: !torch.vtensor<[?,8],f32>) -> !torch.vtensor<[?,?],f32> {
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %int100 = torch.constant.int 100
  %y = torch.aten.slice.Tensor %x, %int1, %none, %int100, %int1 : !torch.vtensor<[?,8],f32>, !torch.int, !torch.none, !torch.int, !torch.int -> !torch.vtensor<[?,?],f32>
  %z = torch.aten.relu %y : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
  return %z : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @slice_of_a_free_dim_stays(
// CHECK: torch.aten.slice.Tensor
func.func @slice_of_a_free_dim_stays(%x: !torch.vtensor<[?,8],f32>) -> !torch.vtensor<[?,8],f32> {
  %int0 = torch.constant.int 0
  %int100 = torch.constant.int 100
  %int1 = torch.constant.int 1
  %y = torch.aten.slice.Tensor %x, %int0, %int0, %int100, %int1 : !torch.vtensor<[?,8],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[?,8],f32>
  return %y : !torch.vtensor<[?,8],f32>
}

// CHECK-LABEL: @view_to_its_own_shape(
// CHECK-NEXT: return %arg0
func.func @view_to_its_own_shape(%x: !torch.vtensor<[?,8],f32>) -> !torch.vtensor<[?,8],f32> {
  %int0 = torch.constant.int 0
  %int-1 = torch.constant.int -1
  %n = torch.aten.size.int %x, %int0 : !torch.vtensor<[?,8],f32>, !torch.int -> !torch.int
  %list1 = torch.prim.ListConstruct %n, %int-1 : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.view %x, %list1 : !torch.vtensor<[?,8],f32>, !torch.list<int> -> !torch.vtensor<[?,8],f32>
  return %y : !torch.vtensor<[?,8],f32>
}

// CHECK-LABEL: @view_that_swaps_free_dims_stays(
// CHECK: torch.aten.view
func.func @view_that_swaps_free_dims_stays(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %rows = torch.aten.size.int %x, %int0 : !torch.vtensor<[?,?],f32>, !torch.int -> !torch.int
  %columns = torch.aten.size.int %x, %int1 : !torch.vtensor<[?,?],f32>, !torch.int -> !torch.int
  %list1 = torch.prim.ListConstruct %columns, %rows : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.view %x, %list1 : !torch.vtensor<[?,?],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @where_with_a_known_condition(
// CHECK-NEXT: return %arg1
func.func @where_with_a_known_condition(%x: !torch.vtensor<[4],f32>, %y: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %no = torch.vtensor.literal(dense<false> : tensor<i1>) : !torch.vtensor<[],i1>
  %z = torch.aten.where.self %no, %x, %y : !torch.vtensor<[],i1>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32>
  return %z : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @true_assert(
// CHECK-NEXT: return %arg0
func.func @true_assert(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %int0 = torch.constant.int 0
  %int3 = torch.constant.int 3
  %n = torch.aten.size.int %x, %int0 : !torch.vtensor<[4],f32>, !torch.int -> !torch.int
  %holds = torch.aten.gt.int %n, %int3 : !torch.int, !torch.int -> !torch.bool
  torch.runtime.assert %holds, "must hold"
  return %x : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @false_assert_stays(
// CHECK: torch.runtime.assert %false
func.func @false_assert_stays(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %int0 = torch.constant.int 0
  %int4 = torch.constant.int 4
  %n = torch.aten.size.int %x, %int0 : !torch.vtensor<[4],f32>, !torch.int -> !torch.int
  %holds = torch.aten.gt.int %n, %int4 : !torch.int, !torch.int -> !torch.bool
  torch.runtime.assert %holds, "must hold"
  return %x : !torch.vtensor<[4],f32>
}
