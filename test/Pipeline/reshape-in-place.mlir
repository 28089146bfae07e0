// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s
// RUN: not torch-mlir-static compile %s 2>&1 | FileCheck %s --check-prefix=ERROR

// Stock would read the size from before the `unsqueeze_`.

// CHECK: torch.aten.unsqueeze_
// CHECK-NEXT: torch.aten.size.int
// ERROR: aten.unsqueeze_ at {{.*}} changes a shape in place
func.func @main(%arg0: !torch.vtensor<[3],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %0 = torch.aten.tanh %arg0 : !torch.vtensor<[3],f32> -> !torch.vtensor
  %1 = torch.copy.to_tensor %0 : !torch.tensor
  %2 = torch.aten.unsqueeze_ %1, %int0 : !torch.tensor, !torch.int -> !torch.tensor
  %3 = torch.aten.size.int %1, %int0 : !torch.tensor, !torch.int -> !torch.int
  %4 = torch.prim.ListConstruct %3 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.ones %4, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %5 : !torch.vtensor
}
