// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s

// We do not compute in f8.

// CHECK: torch.aten.ones {{.*}} -> !torch.vtensor<[2],f8E4M3FN>
func.func @main() -> !torch.vtensor<[2],f8E4M3FN> {
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.ones %0, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[2],f8E4M3FN>
  return %1 : !torch.vtensor<[2],f8E4M3FN>
}
