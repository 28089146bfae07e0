// RUN: torch-mlir-static compile %s | FileCheck %s

// Nothing writes to these tensors, so they are values, also across a branch and a loop.

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[4,12],f32>
// CHECK-NOT: !torch.tensor
func.func @main(%x: !torch.tensor<[4,12],f32>, %c: !torch.bool, %n: !torch.int) -> !torch.tensor {
  %true = torch.constant.bool true
  %0 = torch.tensor_static_info_cast %x : !torch.tensor<[4,12],f32> to !torch.tensor
  %1 = torch.prim.If %c -> (!torch.tensor) {
    %y = torch.aten.relu %0 : !torch.tensor -> !torch.tensor
    torch.prim.If.yield %y : !torch.tensor
  } else {
    torch.prim.If.yield %0 : !torch.tensor
  }
  %2 = torch.prim.Loop %n, %true, init(%1) {
  ^bb0(%trip: !torch.int, %carried: !torch.tensor):
    %y = torch.aten.tanh %carried : !torch.tensor -> !torch.tensor
    torch.prim.Loop.condition %true, iter(%y : !torch.tensor)
  } : (!torch.int, !torch.bool, !torch.tensor) -> !torch.tensor
  return %2 : !torch.tensor
}
