// RUN: torch-mlir-static-opt %s --torch-static-pipeline='target=stablehlo input-shape=0:4' | FileCheck %s

// The correction of torch-mlir's output is a pass too.
// RUN: torch-mlir-static-opt %s --torch-static-pin-arguments=input-shape=0:4 --torch-static-decompose \
// RUN:   --torch-backend-to-stablehlo-backend-pipeline --torch-static-finish=target=stablehlo | FileCheck %s

// CHECK: stablehlo.sort
// CHECK-SAME: is_stable = true
func.func @main(%x: !torch.vtensor<[?],f32>) -> (!torch.vtensor<[?],f32>, !torch.vtensor<[?],si64>) {
  %int0 = torch.constant.int 0
  %false = torch.constant.bool false
  %v, %i = torch.aten.sort %x, %int0, %false : !torch.vtensor<[?],f32>, !torch.int, !torch.bool -> !torch.vtensor<[?],f32>, !torch.vtensor<[?],si64>
  return %v, %i : !torch.vtensor<[?],f32>, !torch.vtensor<[?],si64>
}
