// RUN: torch-mlir-static-opt --canonicalize --mlir-print-debuginfo --mlir-print-local-scope %s \
// RUN:   | FileCheck %s

// What a rewrite creates has the location of the op that it stands for.

// CHECK-DAG: torch.vtensor.literal{{.*}} loc("model.py":12:0)
// CHECK-DAG: torch.aten.add.int{{.*}} loc("model.py":11:0)
// CHECK-DAG: torch.aten.mul.Tensor{{.*}} loc("model.py":13:0)
func.func @main(%a: !torch.int) -> !torch.vtensor<[?],si64> {
  %int1 = torch.constant.int 1
  %int3 = torch.constant.int 3
  %none = torch.constant.none
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64> loc("model.py":10:0)
  %sum = torch.aten.add.Scalar %x, %int3, %int1 : !torch.vtensor<[],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64> loc("model.py":11:0)
  %range = torch.aten.arange %int3, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],si64> loc("model.py":12:0)
  %y = torch.aten.mul.Tensor %range, %sum : !torch.vtensor<[?],si64>, !torch.vtensor<[],si64> -> !torch.vtensor<[?],si64> loc("model.py":13:0)
  return %y : !torch.vtensor<[?],si64>
}
