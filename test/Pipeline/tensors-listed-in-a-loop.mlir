// RUN: torch-mlir-static compile %s | FileCheck %s

// Stock would join the list as it was built, and give [4,4].

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[4,16],f32>
func.func @main(%x: !torch.tensor<[4,4],f32>) -> !torch.tensor {
  %true = torch.constant.bool true
  %int1 = torch.constant.int 1
  %int3 = torch.constant.int 3
  %list = torch.prim.ListConstruct %x : (!torch.tensor<[4,4],f32>) -> !torch.list<tensor>
  torch.prim.Loop %int3, %true, init() {
  ^bb0(%trip: !torch.int):
    %y = torch.aten.tanh %x : !torch.tensor<[4,4],f32> -> !torch.tensor
    %grown = torch.aten.append.t %list, %y : !torch.list<tensor>, !torch.tensor -> !torch.list<tensor>
    torch.prim.Loop.condition %true, iter()
  } : (!torch.int, !torch.bool) -> ()
  %joined = torch.aten.cat %list, %int1 : !torch.list<tensor>, !torch.int -> !torch.tensor
  return %joined : !torch.tensor
}
