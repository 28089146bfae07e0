// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// A tensor or a list that may be written to is not a constant.

// CHECK-LABEL: @tensor_that_is_only_read(
// CHECK: return %int12
func.func @tensor_that_is_only_read() -> !torch.int {
  %int4 = torch.constant.int 4
  %int3 = torch.constant.int 3
  %x = torch.prim.NumToTensor.Scalar %int4 : !torch.int -> !torch.tensor<[],si64>
  %y = torch.aten.mul.Scalar %x, %int3 : !torch.tensor<[],si64>, !torch.int -> !torch.tensor<[],si64>
  %n = torch.aten.Int.Tensor %y : !torch.tensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @tensor_written_in_place(
// CHECK: torch.aten.add_.Scalar
// CHECK-NEXT: torch.aten.Int.Tensor
func.func @tensor_written_in_place(%a: !torch.int) -> !torch.int {
  %int4 = torch.constant.int 4
  %int1 = torch.constant.int 1
  %x = torch.prim.NumToTensor.Scalar %int4 : !torch.int -> !torch.tensor<[],si64>
  %y = torch.aten.add_.Scalar %x, %a, %int1 : !torch.tensor<[],si64>, !torch.int, !torch.int -> !torch.tensor
  %n = torch.aten.Int.Tensor %x : !torch.tensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @tensor_written_through_a_view(
// CHECK: torch.aten.mul_.Scalar
// CHECK-NEXT: torch.aten.item
func.func @tensor_written_through_a_view(%a: !torch.int) -> !torch.int {
  %int4 = torch.constant.int 4
  %int0 = torch.constant.int 0
  %x = torch.prim.NumToTensor.Scalar %int4 : !torch.int -> !torch.tensor<[],si64>
  %row = torch.aten.unsqueeze %x, %int0 : !torch.tensor<[],si64>, !torch.int -> !torch.tensor
  %y = torch.aten.mul_.Scalar %row, %a : !torch.tensor, !torch.int -> !torch.tensor
  %n = torch.aten.item %x : !torch.tensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @writing_keeps_the_shape(
// CHECK: return %int5
func.func @writing_keeps_the_shape(%a: !torch.int) -> !torch.int {
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %list1 = torch.prim.ListConstruct %int5 : (!torch.int) -> !torch.list<int>
  %x = torch.aten.ones %list1, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.tensor
  %y = torch.aten.mul_.Scalar %x, %a : !torch.tensor, !torch.int -> !torch.tensor
  %n = torch.aten.size.int %x, %int0 : !torch.tensor, !torch.int -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @reshaping_in_place_does_not(
// CHECK: torch.aten.size.int
func.func @reshaping_in_place_does_not(%a: !torch.int) -> !torch.int {
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %list1 = torch.prim.ListConstruct %int5 : (!torch.int) -> !torch.list<int>
  %x = torch.aten.ones %list1, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.tensor
  %y = torch.aten.unsqueeze_ %x, %int0 : !torch.tensor, !torch.int -> !torch.tensor
  %n = torch.aten.size.int %x, %int0 : !torch.tensor, !torch.int -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @list_is_read_before_and_after_a_write(
// CHECK: return %int1, %int2
func.func @list_is_read_before_and_after_a_write(%a: !torch.int) -> (!torch.int, !torch.int) {
  %int2 = torch.constant.int 2
  %sizes = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %before = torch.aten.len.t %sizes : !torch.list<int> -> !torch.int
  %grown = torch.aten.append.t %sizes, %a : !torch.list<int>, !torch.int -> !torch.list<int>
  %after = torch.aten.len.t %sizes : !torch.list<int> -> !torch.int
  return %before, %after : !torch.int, !torch.int
}

// CHECK-LABEL: @shape_built_by_writes(
// CHECK: torch.aten.view {{.*}} -> !torch.vtensor<[?,2,3],f32>
func.func @shape_built_by_writes(%x: !torch.vtensor<[?,6],f32>) -> !torch.vtensor {
  %int-1 = torch.constant.int -1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %sizes = torch.aten.size %x : !torch.vtensor<[?,6],f32> -> !torch.list<int>
  %changed = torch.aten._set_item.t %sizes, %int-1, %int2 : !torch.list<int>, !torch.int, !torch.int -> !torch.list<int>
  %grown = torch.aten.append.t %sizes, %int3 : !torch.list<int>, !torch.int -> !torch.list<int>
  %y = torch.aten.view %x, %sizes : !torch.vtensor<[?,6],f32>, !torch.list<int> -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @list_that_grows_in_a_branch(
// CHECK: torch.aten.append.t
// CHECK: torch.aten.len.t
func.func @list_that_grows_in_a_branch(%c: !torch.bool) -> !torch.int {
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %sizes = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %unused = torch.prim.If %c -> (!torch.int) {
    %grown = torch.aten.append.t %sizes, %int3 : !torch.list<int>, !torch.int -> !torch.list<int>
    torch.prim.If.yield %int0 : !torch.int
  } else {
    torch.prim.If.yield %int1 : !torch.int
  }
  %n = torch.aten.len.t %sizes : !torch.list<int> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @list_with_a_second_name(
// CHECK: torch.aten.append.t
// CHECK: torch.aten.len.t
func.func @list_with_a_second_name(%c: !torch.bool, %other: !torch.list<int>) -> !torch.int {
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %sizes = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %either = torch.prim.If %c -> (!torch.list<int>) {
    torch.prim.If.yield %sizes : !torch.list<int>
  } else {
    torch.prim.If.yield %other : !torch.list<int>
  }
  %grown = torch.aten.append.t %sizes, %int3 : !torch.list<int>, !torch.int -> !torch.list<int>
  %n = torch.aten.len.t %either : !torch.list<int> -> !torch.int
  return %n : !torch.int
}
