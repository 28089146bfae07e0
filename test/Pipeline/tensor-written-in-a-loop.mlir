// RUN: torch-mlir-static compile %s | FileCheck %s

// The writes can be followed once the loop is unrolled.

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[7],f32>
func.func @main() -> !torch.vtensor {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %none = torch.constant.none
  %true = torch.constant.bool true
  %0 = torch.prim.NumToTensor.Scalar %int3 : !torch.int -> !torch.tensor<[],si64>
  torch.prim.Loop %int2, %true, init() {
  ^bb0(%arg0: !torch.int):
    %4 = torch.aten.add_.Scalar %0, %int2, %int1 : !torch.tensor<[],si64>, !torch.int, !torch.int -> !torch.tensor<[],si64>
    torch.prim.Loop.condition %true, iter()
  } : (!torch.int, !torch.bool) -> ()
  %1 = torch.aten.Int.Tensor %0 : !torch.tensor<[],si64> -> !torch.int
  %2 = torch.prim.ListConstruct %1 : (!torch.int) -> !torch.list<int>
  %3 = torch.aten.ones %2, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %3 : !torch.vtensor
}
