// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s
// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// The list may have two tensors, so the `cat` stays.

// CHECK: torch.aten.append.t
// CHECK: torch.aten.cat
func.func @main(%arg0: !torch.vtensor<[?],f32>, %arg1: !torch.bool) -> !torch.vtensor<[?],f32> {
  %int0 = torch.constant.int 0
  %0 = torch.prim.ListConstruct %arg0 : (!torch.vtensor<[?],f32>) -> !torch.list<vtensor>
  torch.prim.If %arg1 -> () {
    %2 = torch.aten.append.t %0, %arg0 : !torch.list<vtensor>, !torch.vtensor<[?],f32> -> !torch.list<vtensor>
    torch.prim.If.yield
  } else {
    torch.prim.If.yield
  }
  %1 = torch.aten.cat %0, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[?],f32>
  return %1 : !torch.vtensor<[?],f32>
}
