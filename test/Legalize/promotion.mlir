// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @compares_an_integer_with_a_fraction_as_floats(
// CHECK: aten.to.dtype
// CHECK: aten.lt.Tensor {{.*}} !torch.vtensor<[12],f32>, !torch.vtensor<[],f32>
// CHECK: return
func.func @compares_an_integer_with_a_fraction_as_floats(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],i1> {
  %float5.000000e-01 = torch.constant.float 5.000000e-01
  %0 = torch.aten.lt.Scalar %arg0, %float5.000000e-01 : !torch.vtensor<[12],si64>, !torch.float -> !torch.vtensor<[12],i1>
  return %0 : !torch.vtensor<[12],i1>
}

// CHECK-LABEL: @multiplies_doubles_by_a_double(
// CHECK: dense<1.000000e-01> : tensor<f64>
// CHECK: aten.mul.Tensor
// CHECK: return
func.func @multiplies_doubles_by_a_double(%arg0: !torch.vtensor<[4,6],f64>) -> !torch.vtensor<[4,6],f64> {
  %float1.000000e-01 = torch.constant.float 1.000000e-01
  %0 = torch.aten.mul.Scalar %arg0, %float1.000000e-01 : !torch.vtensor<[4,6],f64>, !torch.float -> !torch.vtensor<[4,6],f64>
  return %0 : !torch.vtensor<[4,6],f64>
}

// CHECK-LABEL: @leaves_floats_times_a_number(
// CHECK: aten.mul.Scalar
// CHECK: return
func.func @leaves_floats_times_a_number(%arg0: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %float2.500000e00 = torch.constant.float 2.500000e+00
  %0 = torch.aten.mul.Scalar %arg0, %float2.500000e00 : !torch.vtensor<[3],f32>, !torch.float -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @casts_the_choices_of_where(
// CHECK: aten.to.dtype %arg1
// CHECK: aten.where.self
// CHECK: return
func.func @casts_the_choices_of_where(%arg0: !torch.vtensor<[12],f32>, %arg1: !torch.vtensor<[12],si64>, %arg2: !torch.vtensor<[12],i1>) -> !torch.vtensor<[12],f32> {
  %0 = torch.aten.where.self %arg2, %arg1, %arg0 : !torch.vtensor<[12],i1>, !torch.vtensor<[12],si64>, !torch.vtensor<[12],f32> -> !torch.vtensor<[12],f32>
  return %0 : !torch.vtensor<[12],f32>
}

// CHECK-LABEL: @sums_small_integers_in_64_bits(
// CHECK: aten.to.dtype
// CHECK: aten.sum{{.*}} !torch.vtensor<[12],si64>
// CHECK: return
func.func @sums_small_integers_in_64_bits(%arg0: !torch.vtensor<[12],si8>) -> !torch.vtensor<[],si64> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %0 = torch.prim.ListConstruct  : () -> !torch.list<int>
  %1 = torch.aten.sum.dim_IntList %arg0, %0, %false, %none : !torch.vtensor<[12],si8>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[],si64>
  return %1 : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @subtracts_from_a_fraction(
// CHECK: aten.to.dtype
// CHECK: aten.sub.Tensor
// CHECK: return
func.func @subtracts_from_a_fraction(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],f32> {
  %int1 = torch.constant.int 1
  %0 = torch.vtensor.literal(dense<1.500000e+00> : tensor<f32>) : !torch.vtensor<[],f32>
  %1 = torch.aten.sub.Tensor %0, %arg0, %int1 : !torch.vtensor<[],f32>, !torch.vtensor<[12],si64>, !torch.int -> !torch.vtensor<[12],f32>
  return %1 : !torch.vtensor<[12],f32>
}

// CHECK-LABEL: @clamps_integers(
// CHECK: aten.maximum
// CHECK: aten.minimum
// CHECK: return
func.func @clamps_integers(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %int-2 = torch.constant.int -2
  %int5 = torch.constant.int 5
  %0 = torch.aten.clamp %arg0, %int-2, %int5 : !torch.vtensor<[12],si64>, !torch.int, !torch.int -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}
