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
