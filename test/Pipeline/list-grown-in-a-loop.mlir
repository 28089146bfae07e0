// RUN: torch-mlir-static compile %s | FileCheck %s

// A list of one tensor gains three more, and is stacked.

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[4,2],f32>
func.func @main(%arg0: !torch.vtensor<[2],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int3 = torch.constant.int 3
  %true = torch.constant.bool true
  %0 = torch.prim.ListConstruct %arg0 : (!torch.vtensor<[2],f32>) -> !torch.list<vtensor>
  torch.prim.Loop %int3, %true, init() {
  ^bb0(%arg1: !torch.int):
    %2 = torch.aten.mul.Scalar %arg0, %arg1 : !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[2],f32>
    %3 = torch.aten.append.t %0, %2 : !torch.list<vtensor>, !torch.vtensor<[2],f32> -> !torch.list<vtensor>
    torch.prim.Loop.condition %true, iter()
  } : (!torch.int, !torch.bool) -> ()
  %1 = torch.aten.stack %0, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor
  return %1 : !torch.vtensor
}
