// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Types flow through branches, loops and calls.

// CHECK-LABEL: @known_condition_selects_its_branch(
// CHECK-NOT: torch.prim.If
// CHECK: torch.aten.squeeze.dim {{.*}} -> !torch.vtensor<[4],f32>
// CHECK-NOT: torch.aten.relu
func.func @known_condition_selects_its_branch(%x: !torch.vtensor<[1,4],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %n = torch.aten.size.int %x, %int0 : !torch.vtensor<[1,4],f32>, !torch.int -> !torch.int
  %single = torch.aten.eq.int %n, %int1 : !torch.int, !torch.int -> !torch.bool
  %y = torch.prim.If %single -> (!torch.vtensor) {
    %row = torch.aten.squeeze.dim %x, %int0 : !torch.vtensor<[1,4],f32>, !torch.int -> !torch.vtensor
    torch.prim.If.yield %row : !torch.vtensor
  } else {
    %same = torch.aten.relu %x : !torch.vtensor<[1,4],f32> -> !torch.vtensor
    torch.prim.If.yield %same : !torch.vtensor
  }
  return %y : !torch.vtensor
}

// CHECK-LABEL: @branches_are_joined(
// CHECK: torch.prim.If %arg1 -> (!torch.vtensor<[?,4],f32>)
func.func @branches_are_joined(%x: !torch.vtensor<[6,4],f32>, %c: !torch.bool) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int1 = torch.constant.int 1
  %y = torch.prim.If %c -> (!torch.vtensor) {
    %top = torch.aten.slice.Tensor %x, %int0, %int0, %int2, %int1 : !torch.vtensor<[6,4],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor
    torch.prim.If.yield %top : !torch.vtensor
  } else {
    %same = torch.aten.relu %x : !torch.vtensor<[6,4],f32> -> !torch.vtensor
    torch.prim.If.yield %same : !torch.vtensor
  }
  return %y : !torch.vtensor
}

// CHECK-LABEL: @loop_keeps_its_shape(
// CHECK: torch.prim.Loop %arg1, %true, init(%arg0)
// CHECK: } : (!torch.int, !torch.bool, !torch.vtensor<[1,4],f32>) -> !torch.vtensor<[1,4],f32>
func.func @loop_keeps_its_shape(%x: !torch.vtensor<[1,4],f32>, %trips: !torch.int) -> !torch.vtensor<[?,?],f32> {
  %true = torch.constant.bool true
  %start = torch.tensor_static_info_cast %x : !torch.vtensor<[1,4],f32> to !torch.vtensor<[?,?],f32>
  %y = torch.prim.Loop %trips, %true, init(%start) {
  ^bb0(%trip: !torch.int, %carried: !torch.vtensor<[?,?],f32>):
    %squashed = torch.aten.tanh %carried : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
    torch.prim.Loop.condition %true, iter(%squashed : !torch.vtensor<[?,?],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @loop_grows_in_one_dim(
// CHECK: } : (!torch.int, !torch.bool, !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[?,4],f32>
func.func @loop_grows_in_one_dim(%x: !torch.vtensor<[1,4],f32>, %trips: !torch.int) -> !torch.vtensor<[?,?],f32> {
  %true = torch.constant.bool true
  %int0 = torch.constant.int 0
  %start = torch.tensor_static_info_cast %x : !torch.vtensor<[1,4],f32> to !torch.vtensor<[?,?],f32>
  %y = torch.prim.Loop %trips, %true, init(%start) {
  ^bb0(%trip: !torch.int, %carried: !torch.vtensor<[?,?],f32>):
    %list1 = torch.prim.ListConstruct %carried, %x : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1,4],f32>) -> !torch.list<vtensor>
    %longer = torch.aten.cat %list1, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[?,?],f32>
    torch.prim.Loop.condition %true, iter(%longer : !torch.vtensor<[?,?],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}

// The first trip keeps the rows, and only the second changes them.
// CHECK-LABEL: @loop_needs_a_second_look(
// CHECK: } : (!torch.int, !torch.bool, !torch.vtensor<[?,?,?],f32>) -> !torch.vtensor<[?,?,?],f32>
func.func @loop_needs_a_second_look(%x: !torch.vtensor<[2,2,3],f32>, %trips: !torch.int) -> !torch.vtensor<[?,?,?],f32> {
  %true = torch.constant.bool true
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %start = torch.tensor_static_info_cast %x : !torch.vtensor<[2,2,3],f32> to !torch.vtensor<[?,?,?],f32>
  %y = torch.prim.Loop %trips, %true, init(%start) {
  ^bb0(%trip: !torch.int, %carried: !torch.vtensor<[?,?,?],f32>):
    %list1 = torch.prim.ListConstruct %int1, %int2, %int0 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
    %turned = torch.aten.permute %carried, %list1 : !torch.vtensor<[?,?,?],f32>, !torch.list<int> -> !torch.vtensor<[?,?,?],f32>
    torch.prim.Loop.condition %true, iter(%turned : !torch.vtensor<[?,?,?],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[?,?,?],f32>) -> !torch.vtensor<[?,?,?],f32>
  return %y : !torch.vtensor<[?,?,?],f32>
}

// CHECK-LABEL: @counted_loop_over_an_int(
// CHECK-NOT: torch.prim.Loop
// CHECK: return %int40
func.func @counted_loop_over_an_int() -> !torch.int {
  %int3 = torch.constant.int 3
  %true = torch.constant.bool true
  %int5 = torch.constant.int 5
  %int2 = torch.constant.int 2
  %n = torch.prim.Loop %int3, %true, init(%int5) {
  ^bb0(%trip: !torch.int, %carried: !torch.int):
    %doubled = torch.aten.mul.int %carried, %int2 : !torch.int, !torch.int -> !torch.int
    torch.prim.Loop.condition %true, iter(%doubled : !torch.int)
  } : (!torch.int, !torch.bool, !torch.int) -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @transposed(
// CHECK: torch.aten.t %arg0 : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
func.func private @transposed(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %y = torch.aten.t %x : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @call_of_a_generic_function(
// CHECK: torch.aten.relu {{.*}} -> !torch.vtensor<[5,2],f32>
func.func @call_of_a_generic_function(%x: !torch.vtensor<[2,5],f32>) -> !torch.vtensor<[?,?],f32> {
  %given = torch.tensor_static_info_cast %x : !torch.vtensor<[2,5],f32> to !torch.vtensor<[?,?],f32>
  %y = func.call @transposed(%given) : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  %z = torch.aten.relu %y : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
  return %z : !torch.vtensor<[?,?],f32>
}

// CHECK-LABEL: @recursion_stays_open(
// CHECK: call @recursion_stays_open
func.func @recursion_stays_open(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32> {
  %y = func.call @recursion_stays_open(%x) : (!torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32>
  return %y : !torch.vtensor<[?],f32>
}
