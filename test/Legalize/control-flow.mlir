// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=linalg %s | FileCheck --check-prefix=LINALG %s

// CHECK-LABEL: @unrolls_two_trips(
// CHECK: %[[FIRST:.*]] = torch.aten.tanh %arg0
// CHECK: %[[SECOND:.*]] = torch.aten.tanh %[[FIRST]]
// CHECK: return %[[SECOND]]
// LINALG-LABEL: @unrolls_two_trips(
// LINALG: prim.Loop
// LINALG: return
func.func @unrolls_two_trips(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %true = torch.constant.bool true
  %trips = torch.constant.int 2
  %y = torch.prim.Loop %trips, %true, init(%x) {
  ^body(%i: !torch.int, %v: !torch.vtensor<[3],f32>):
    %w = torch.aten.tanh %v : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
    torch.prim.Loop.condition %true, iter(%w : !torch.vtensor<[3],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32>
  return %y : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @leaves_a_loop_over_the_budget(
// CHECK: prim.Loop
// CHECK: return
func.func @leaves_a_loop_over_the_budget(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %true = torch.constant.bool true
  %trips = torch.constant.int 1000000
  %y = torch.prim.Loop %trips, %true, init(%x) {
  ^body(%i: !torch.int, %v: !torch.vtensor<[3],f32>):
    %w = torch.aten.tanh %v : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
    torch.prim.Loop.condition %true, iter(%w : !torch.vtensor<[3],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32>
  return %y : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @a_branch_becomes_a_choice(
// CHECK: %[[THEN:.*]] = torch.aten.tanh %arg1
// CHECK: torch.aten.where.self %arg0, %[[THEN]], %arg1
func.func @a_branch_becomes_a_choice(%c: !torch.vtensor<[],i1>, %x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %condition = torch.aten.Bool.Tensor %c : !torch.vtensor<[],i1> -> !torch.bool
  %y = torch.prim.If %condition -> (!torch.vtensor<[3],f32>) {
    %a = torch.aten.tanh %x : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
    torch.prim.If.yield %a : !torch.vtensor<[3],f32>
  } else {
    torch.prim.If.yield %x : !torch.vtensor<[3],f32>
  }
  return %y : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @leaves_a_branch_that_may_guard_a_division(
// CHECK: prim.If
func.func @leaves_a_branch_that_may_guard_a_division(%c: !torch.vtensor<[],i1>, %x: !torch.vtensor<[3],si32>) -> !torch.vtensor<[3],si32> {
  %condition = torch.aten.Bool.Tensor %c : !torch.vtensor<[],i1> -> !torch.bool
  %y = torch.prim.If %condition -> (!torch.vtensor<[3],si32>) {
    %a = torch.aten.remainder.Tensor %x, %x : !torch.vtensor<[3],si32>, !torch.vtensor<[3],si32> -> !torch.vtensor<[3],si32>
    torch.prim.If.yield %a : !torch.vtensor<[3],si32>
  } else {
    torch.prim.If.yield %x : !torch.vtensor<[3],si32>
  }
  return %y : !torch.vtensor<[3],si32>
}
