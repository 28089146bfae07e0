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

// CHECK-LABEL: @list_that_grows(
// CHECK: torch.aten.len.t
func.func @list_that_grows(%a: !torch.int) -> !torch.int {
  %int2 = torch.constant.int 2
  %sizes = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %grown = torch.aten.append.t %sizes, %a : !torch.list<int>, !torch.int -> !torch.list<int>
  %n = torch.aten.len.t %sizes : !torch.list<int> -> !torch.int
  return %n : !torch.int
}
