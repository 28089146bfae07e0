// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s

// Both results are one tensor, so the write to the first changes the second.

// CHECK: torch.aten.add_.Scalar
// CHECK-NEXT: torch.aten.Int.Tensor
func.func private @two() -> (!torch.tensor<[],si64>, !torch.tensor<[],si64>) {
  %int3 = torch.constant.int 3
  %0 = torch.prim.NumToTensor.Scalar %int3 : !torch.int -> !torch.tensor<[],si64>
  return %0, %0 : !torch.tensor<[],si64>, !torch.tensor<[],si64>
}
func.func @main() -> !torch.vtensor {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0:2 = call @two() : () -> (!torch.tensor<[],si64>, !torch.tensor<[],si64>)
  %1 = torch.aten.add_.Scalar %0#0, %int2, %int1 : !torch.tensor<[],si64>, !torch.int, !torch.int -> !torch.tensor<[],si64>
  %2 = torch.aten.Int.Tensor %0#1 : !torch.tensor<[],si64> -> !torch.int
  %3 = torch.prim.ListConstruct %2 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.ones %3, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %4 : !torch.vtensor
}
