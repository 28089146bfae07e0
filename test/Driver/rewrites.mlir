// RUN: torch-mlir-static-opt %s --canonicalize --debug-rewrites 2>&1 | FileCheck %s
// CHECK-DAG: scalarize.negation on aten.neg at {{.*}}rewrites.mlir:14: applied
// CHECK-DAG: scalarize.negation on aten.neg at {{.*}}rewrites.mlir:15: declined: the operand is not a 0-d int64 tensor

// RUN: torch-mlir-static-opt %s --canonicalize --disable-rewrites=scalarize.negation | FileCheck %s --check-prefix=OFF
// OFF-NOT: neg.int
// OFF: return

// RUN: not torch-mlir-static-opt %s --canonicalize --disable-rewrites=negation 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no fold, pattern or rule is called 'negation'; did you mean 'scalarize.negation'

func.func @main(%n: !torch.int, %x: !torch.vtensor<[2],f32>) -> (!torch.vtensor<[],si64>, !torch.vtensor<[2],f32>) {
  %t = torch.prim.NumToTensor.Scalar %n : !torch.int -> !torch.vtensor<[],si64>
  %0 = torch.aten.neg %t : !torch.vtensor<[],si64> -> !torch.vtensor<[],si64>
  %1 = torch.aten.neg %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
  return %0, %1 : !torch.vtensor<[],si64>, !torch.vtensor<[2],f32>
}
