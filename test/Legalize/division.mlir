// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @remainder_takes_the_sign_of_the_divisor(
// CHECK: aten.div.Tensor_mode
// CHECK: aten.logical_or
// CHECK: aten.where.self
// CHECK: return
func.func @remainder_takes_the_sign_of_the_divisor(%arg0: !torch.vtensor<[12],si64>, %arg1: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %0 = torch.aten.remainder.Tensor %arg0, %arg1 : !torch.vtensor<[12],si64>, !torch.vtensor<[12],si64> -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}

// CHECK-LABEL: @floor_division_avoids_a_product_that_overflows(
// CHECK: torch.constant.str "trunc"
// CHECK: aten.where.self
// CHECK: return
func.func @floor_division_avoids_a_product_that_overflows(%arg0: !torch.vtensor<[3],si32>, %arg1: !torch.vtensor<[3],si32>) -> !torch.vtensor<[3],si32> {
  %str = torch.constant.str "floor"
  %0 = torch.aten.div.Tensor_mode %arg0, %arg1, %str : !torch.vtensor<[3],si32>, !torch.vtensor<[3],si32>, !torch.str -> !torch.vtensor<[3],si32>
  return %0 : !torch.vtensor<[3],si32>
}

// CHECK-LABEL: @fmod_by_a_number(
// CHECK-NOT: aten.fmod
// CHECK: aten.floor
// CHECK: return
func.func @fmod_by_a_number(%arg0: !torch.vtensor<[12],f32>) -> !torch.vtensor<[12],f32> {
  %int3 = torch.constant.int 3
  %0 = torch.aten.fmod.Scalar %arg0, %int3 : !torch.vtensor<[12],f32>, !torch.int -> !torch.vtensor<[12],f32>
  return %0 : !torch.vtensor<[12],f32>
}

// CHECK-LABEL: @corrects_a_quotient_that_is_rounded(
// CHECK-NOT: aten.div
// CHECK: aten.where.self
// CHECK: aten.floor
// CHECK: return
func.func @corrects_a_quotient_that_is_rounded(%arg0: !torch.vtensor<[12],f32>) -> !torch.vtensor<[12],f32> {
  %int41 = torch.constant.int 41
  %0 = torch.aten.div.Scalar %arg0, %int41 : !torch.vtensor<[12],f32>, !torch.int -> !torch.vtensor<[12],f32>
  %1 = torch.aten.floor %0 : !torch.vtensor<[12],f32> -> !torch.vtensor<[12],f32>
  return %1 : !torch.vtensor<[12],f32>
}

// CHECK-LABEL: @leaves_a_plain_quotient(
// CHECK: aten.div.Tensor %arg0, %arg1
// CHECK: return
func.func @leaves_a_plain_quotient(%arg0: !torch.vtensor<[3],f32>, %arg1: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %0 = torch.aten.div.Tensor %arg0, %arg1 : !torch.vtensor<[3],f32>, !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}
