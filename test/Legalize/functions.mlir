// RUN: torch-mlir-static-opt --torch-static-legalize=target=linalg %s | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck --check-prefix=TOSA %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=stablehlo %s | FileCheck --check-prefix=STABLEHLO %s

// CHECK-LABEL: @isfinite(
// CHECK: aten.abs
// CHECK: aten.lt.Tensor
// CHECK: return
func.func @isfinite(%arg0: !torch.vtensor<[8],f32>) -> !torch.vtensor<[8],i1> {
  %0 = torch.aten.isfinite %arg0 : !torch.vtensor<[8],f32> -> !torch.vtensor<[8],i1>
  return %0 : !torch.vtensor<[8],i1>
}

// CHECK-LABEL: @signbit_finds_negative_zero(
// CHECK: arith.bitcast
// CHECK: aten.lt.
// CHECK: return
// TOSA-LABEL: @signbit_finds_negative_zero(
// TOSA: aten.reciprocal
// TOSA: aten.logical_or
// TOSA: return
func.func @signbit_finds_negative_zero(%arg0: !torch.vtensor<[12],f32>) -> !torch.vtensor<[12],i1> {
  %0 = torch.aten.signbit %arg0 : !torch.vtensor<[12],f32> -> !torch.vtensor<[12],i1>
  return %0 : !torch.vtensor<[12],i1>
}

// CHECK-LABEL: @copysign(
// CHECK: aten.neg
// CHECK: aten.where.self
// CHECK: return
func.func @copysign(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,6],f32> {
  %0 = torch.aten.copysign.Tensor %arg0, %arg1 : !torch.vtensor<[4,6],f32>, !torch.vtensor<[4,6],f32> -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @maximum_keeps_nan(
// CHECK: aten.ne.Tensor %arg0, %arg0
// CHECK: aten.where.self
// CHECK: return
func.func @maximum_keeps_nan(%arg0: !torch.vtensor<[3],f32>, %arg1: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %0 = torch.aten.maximum %arg0, %arg1 : !torch.vtensor<[3],f32>, !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @reciprocal_of_zero_does_not_abort(
// CHECK: aten.div.Tensor
// CHECK: return
func.func @reciprocal_of_zero_does_not_abort(%arg0: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %0 = torch.aten.reciprocal %arg0 : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NOT: aten.gelu
// CHECK: aten.tanh
// CHECK: return
func.func @gelu_with_tanh(%arg0: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,6],f32> {
  %str = torch.constant.str "tanh"
  %0 = torch.aten.gelu %arg0, %str : !torch.vtensor<[4,6],f32>, !torch.str -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// TOSA-LABEL: @relu_keeps_infinity(
// TOSA: aten.clamp
// TOSA: return
func.func @relu_keeps_infinity(%arg0: !torch.vtensor<[8],f32>) -> !torch.vtensor<[8],f32> {
  %0 = torch.aten.relu %arg0 : !torch.vtensor<[8],f32> -> !torch.vtensor<[8],f32>
  return %0 : !torch.vtensor<[8],f32>
}

// STABLEHLO-LABEL: @isclose(
// STABLEHLO: aten.le.Tensor
// STABLEHLO: aten.logical_or
// STABLEHLO: return
func.func @isclose(%arg0: !torch.vtensor<[12],f32>, %arg1: !torch.vtensor<[12],f32>) -> !torch.vtensor<[12],i1> {
  %float1.000000e-05 = torch.constant.float 1.000000e-05
  %float1.000000e-08 = torch.constant.float 1.000000e-08
  %false = torch.constant.bool false
  %0 = torch.aten.isclose %arg0, %arg1, %float1.000000e-05, %float1.000000e-08, %false : !torch.vtensor<[12],f32>, !torch.vtensor<[12],f32>, !torch.float, !torch.float, !torch.bool -> !torch.vtensor<[12],i1>
  return %0 : !torch.vtensor<[12],i1>
}
