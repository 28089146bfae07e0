// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Forms that stock gets wrong become equal forms that it leaves alone.

// CHECK-LABEL: @constant_over_product(
// CHECK: torch.aten.floordiv.int %int1, %arg0
func.func @constant_over_product(%n: !torch.int) -> !torch.int {
  %int12 = torch.constant.int 12
  %product = torch.aten.mul.int %n, %int12 : !torch.int, !torch.int -> !torch.int
  %quotient = torch.aten.floordiv.int %int12, %product : !torch.int, !torch.int -> !torch.int
  return %quotient : !torch.int
}

// CHECK-LABEL: @floats_may_be_nan(
// CHECK-NEXT: torch.aten.ne.Tensor %arg0, %arg0
// CHECK-NEXT: torch.aten.logical_not
func.func @floats_may_be_nan(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],i1> {
  %same = torch.aten.eq.Tensor %x, %x : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[4],i1>
  return %same : !torch.vtensor<[4],i1>
}

// CHECK-LABEL: @ints_equal_themselves(
// CHECK-NEXT: dense<true>
func.func @ints_equal_themselves(%x: !torch.vtensor<[4],si64>) -> !torch.vtensor<[4],i1> {
  %same = torch.aten.eq.Tensor %x, %x : !torch.vtensor<[4],si64>, !torch.vtensor<[4],si64> -> !torch.vtensor<[4],i1>
  return %same : !torch.vtensor<[4],i1>
}

// CHECK-LABEL: @where_still_broadcasts(
// CHECK: torch.aten.broadcast_to %arg1
func.func @where_still_broadcasts(%c: !torch.vtensor<[4],i1>, %x: !torch.vtensor<[1],f32>) -> !torch.vtensor<[4],f32> {
  %y = torch.aten.where.self %c, %x, %x : !torch.vtensor<[4],i1>, !torch.vtensor<[1],f32>, !torch.vtensor<[1],f32> -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @softmax_of_one_number(
// CHECK: torch.aten.softmax.int {{.*}} -> !torch.vtensor<[1],f32>
func.func @softmax_of_one_number(%x: !torch.vtensor<[],f32>) -> !torch.vtensor<[],f32> {
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %y = torch.aten.softmax.int %x, %int0, %none : !torch.vtensor<[],f32>, !torch.int, !torch.none -> !torch.vtensor<[],f32>
  return %y : !torch.vtensor<[],f32>
}

// CHECK-LABEL: @circular_pad_without_its_zeros(
// CHECK: %[[PADS:.*]] = torch.prim.ListConstruct %int1, %int2 :
// CHECK-NEXT: torch.aten.pad %arg0, %[[PADS]]
func.func @circular_pad_without_its_zeros(%x: !torch.vtensor<[1,2,5],f32>) -> !torch.vtensor<[1,2,8],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %circular = torch.constant.str "circular"
  %none = torch.constant.none
  %list1 = torch.prim.ListConstruct %int1, %int2, %int0, %int0 : (!torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.pad %x, %list1, %circular, %none : !torch.vtensor<[1,2,5],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[1,2,8],f32>
  return %y : !torch.vtensor<[1,2,8],f32>
}
