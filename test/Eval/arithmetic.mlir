// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Values are eager's. test/python/test_fold_property.py covers each op and dtype.

// torch.tensor(100, dtype=torch.int8) + 100
// CHECK-LABEL: @int8_wraps_around(
// CHECK: dense<-56>
func.func @int8_wraps_around() -> !torch.vtensor<[],si8> {
  %int100 = torch.constant.int 100
  %int1 = torch.constant.int 1
  %x = torch.vtensor.literal(dense<100> : tensor<si8>) : !torch.vtensor<[],si8>
  %y = torch.aten.add.Scalar %x, %int100, %int1 : !torch.vtensor<[],si8>, !torch.int, !torch.int -> !torch.vtensor<[],si8>
  return %y : !torch.vtensor<[],si8>
}

// torch.tensor([200], dtype=torch.uint8) + torch.tensor(100)
// CHECK-LABEL: @zero_dim_operand_does_not_promote(
// CHECK: dense<44> : tensor<1xui8>
func.func @zero_dim_operand_does_not_promote() -> !torch.vtensor {
  %int1 = torch.constant.int 1
  %x = torch.vtensor.literal(dense<200> : tensor<1xui8>) : !torch.vtensor<[1],ui8>
  %y = torch.vtensor.literal(dense<100> : tensor<si64>) : !torch.vtensor<[],si64>
  %z = torch.aten.add.Tensor %x, %y, %int1 : !torch.vtensor<[1],ui8>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor
  return %z : !torch.vtensor
}

// int(torch.tensor(2**24 + 1) / 1)
// CHECK-LABEL: @division_rounds_to_f32(
// CHECK: return %int16777216
func.func @division_rounds_to_f32() -> !torch.int {
  %int1 = torch.constant.int 1
  %x = torch.vtensor.literal(dense<16777217> : tensor<si64>) : !torch.vtensor<[],si64>
  %y = torch.aten.div.Scalar %x, %int1 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],f32>
  %n = torch.aten.Int.Tensor %y : !torch.vtensor<[],f32> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @signs_of_remainders(
// CHECK: dense<[1, -1, -1, 1]>
func.func @signs_of_remainders() -> !torch.vtensor<[4],si64> {
  %int0 = torch.constant.int 0
  %x = torch.vtensor.literal(dense<[-7, 7]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %y = torch.vtensor.literal(dense<[2, -2]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %floored = torch.aten.remainder.Tensor %x, %y : !torch.vtensor<[2],si64>, !torch.vtensor<[2],si64> -> !torch.vtensor<[2],si64>
  %truncated = torch.aten.fmod.Tensor %x, %y : !torch.vtensor<[2],si64>, !torch.vtensor<[2],si64> -> !torch.vtensor<[2],si64>
  %list1 = torch.prim.ListConstruct %floored, %truncated : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.list<vtensor>
  %both = torch.aten.cat %list1, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[4],si64>
  return %both : !torch.vtensor<[4],si64>
}

// CHECK-LABEL: @ties_round_to_even(
// CHECK: dense<[0, 2, 2]>
func.func @ties_round_to_even() -> !torch.vtensor<[3],si64> {
  %int4 = torch.constant.int 4
  %false = torch.constant.bool false
  %none = torch.constant.none
  %x = torch.vtensor.literal(dense<[0.5, 1.5, 2.5]> : tensor<3xf16>) : !torch.vtensor<[3],f16>
  %y = torch.aten.round %x : !torch.vtensor<[3],f16> -> !torch.vtensor<[3],f16>
  %z = torch.aten.to.dtype %y, %int4, %false, %false, %none : !torch.vtensor<[3],f16>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[3],si64>
  return %z : !torch.vtensor<[3],si64>
}

// CHECK-LABEL: @division_by_zero_stays(
// CHECK: torch.aten.remainder.Scalar
// CHECK: torch.aten.floordiv.int
func.func @division_by_zero_stays() -> (!torch.vtensor<[],si64>, !torch.int) {
  %int0 = torch.constant.int 0
  %int8 = torch.constant.int 8
  %x = torch.vtensor.literal(dense<8> : tensor<si64>) : !torch.vtensor<[],si64>
  %y = torch.aten.remainder.Scalar %x, %int0 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.floordiv.int %int8, %int0 : !torch.int, !torch.int -> !torch.int
  return %y, %n : !torch.vtensor<[],si64>, !torch.int
}

// CHECK-LABEL: @overflowing_quotient_stays(
// CHECK: torch.aten.div.Scalar_mode
func.func @overflowing_quotient_stays() -> !torch.vtensor<[],si64> {
  %int-1 = torch.constant.int -1
  %trunc = torch.constant.str "trunc"
  %x = torch.vtensor.literal(dense<-9223372036854775808> : tensor<si64>) : !torch.vtensor<[],si64>
  %y = torch.aten.div.Scalar_mode %x, %int-1, %trunc : !torch.vtensor<[],si64>, !torch.int, !torch.str -> !torch.vtensor<[],si64>
  return %y : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @int_of_nan_stays(
// CHECK: torch.aten.Int.Tensor
func.func @int_of_nan_stays() -> !torch.int {
  %x = torch.vtensor.literal(dense<0x7FC00000> : tensor<f32>) : !torch.vtensor<[],f32>
  %n = torch.aten.Int.Tensor %x : !torch.vtensor<[],f32> -> !torch.int
  return %n : !torch.int
}
