// RUN: torch-mlir-static compile %s | FileCheck %s

// Without a dtype, stock's decomposition never ends.

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[2,3],si64>
func.func @main() -> !torch.vtensor<[2,3],si64> {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.aten.tril_indices %int2, %int2, %int0, %none, %none, %none, %none : !torch.int, !torch.int, !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[2,3],si64>
  return %0 : !torch.vtensor<[2,3],si64>
}
