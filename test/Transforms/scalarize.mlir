// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Arithmetic on 0-d int64 tensors becomes arithmetic on ints.

// CHECK-LABEL: @add_scales_the_second_operand(
// CHECK-NEXT: %[[SCALED:.*]] = torch.aten.mul.int %arg1, %arg2
// CHECK-NEXT: %[[SUM:.*]] = torch.aten.add.int %arg0, %[[SCALED]]
// CHECK-NEXT: %[[RESULT:.*]] = torch.prim.NumToTensor.Scalar %[[SUM]]
// CHECK-NEXT: return %[[RESULT]]
func.func @add_scales_the_second_operand(%a: !torch.int, %b: !torch.int, %alpha: !torch.int) -> !torch.vtensor<[],si64> {
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %y = torch.prim.NumToTensor.Scalar %b : !torch.int -> !torch.vtensor<[],si64>
  %sum = torch.aten.add.Tensor %x, %y, %alpha : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  return %sum : !torch.vtensor<[],si64>
}

// torch.add(torch.tensor(0), torch.tensor(2), alpha=3)
// CHECK-LABEL: @add_of_constants(
// CHECK: return %int6
func.func @add_of_constants() -> !torch.int {
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %x = torch.vtensor.literal(dense<0> : tensor<si64>) : !torch.vtensor<[],si64>
  %y = torch.prim.NumToTensor.Scalar %int2 : !torch.int -> !torch.vtensor<[],si64>
  %sum = torch.aten.add.Tensor %x, %y, %int3 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.Int.Tensor %sum : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @sub_of_a_literal(
// CHECK: %[[N:.*]] = torch.aten.sub.int %arg0, %int8
// CHECK-NEXT: return %[[N]]
func.func @sub_of_a_literal(%a: !torch.int) -> !torch.int {
  %int2 = torch.constant.int 2
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %y = torch.vtensor.literal(dense<4> : tensor<si64>) : !torch.vtensor<[],si64>
  %less = torch.aten.sub.Tensor %x, %y, %int2 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.item %less : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @rsub_scales_the_tensor(
// CHECK: %[[SCALED:.*]] = torch.aten.mul.int %arg0, %int3
// CHECK-NEXT: %[[N:.*]] = torch.aten.sub.int %arg1, %[[SCALED]]
// CHECK-NEXT: return %[[N]]
func.func @rsub_scales_the_tensor(%a: !torch.int, %b: !torch.int) -> !torch.int {
  %int3 = torch.constant.int 3
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %less = torch.aten.rsub.Scalar %x, %b, %int3 : !torch.vtensor<[],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.Int.Tensor %less : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @mul_then_floor_division(
// CHECK: %[[PRODUCT:.*]] = torch.aten.mul.int %arg0, %arg1
// CHECK-NEXT: %[[HALF:.*]] = torch.aten.floordiv.int %[[PRODUCT]], %int2
// CHECK-NEXT: %[[N:.*]] = torch.aten.floordiv.int %[[HALF]], %arg1
// CHECK-NEXT: return %[[N]]
func.func @mul_then_floor_division(%a: !torch.int, %b: !torch.int) -> !torch.int {
  %int2 = torch.constant.int 2
  %floor = torch.constant.str "floor"
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %y = torch.prim.NumToTensor.Scalar %b : !torch.int -> !torch.vtensor<[],si64>
  %product = torch.aten.mul.Tensor %x, %y : !torch.vtensor<[],si64>, !torch.vtensor<[],si64> -> !torch.vtensor<[],si64>
  %half = torch.aten.div.Scalar_mode %product, %int2, %floor : !torch.vtensor<[],si64>, !torch.int, !torch.str -> !torch.vtensor<[],si64>
  %part = torch.aten.floor_divide %half, %y : !torch.vtensor<[],si64>, !torch.vtensor<[],si64> -> !torch.vtensor<[],si64>
  %n = torch.aten.Int.Tensor %part : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @trunc_division_stays(
// CHECK: torch.aten.div.Scalar_mode
func.func @trunc_division_stays(%a: !torch.int) -> !torch.vtensor<[],si64> {
  %int2 = torch.constant.int 2
  %trunc = torch.constant.str "trunc"
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %half = torch.aten.div.Scalar_mode %x, %int2, %trunc : !torch.vtensor<[],si64>, !torch.int, !torch.str -> !torch.vtensor<[],si64>
  return %half : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @add_keeps_int8_overflow(
// CHECK: torch.aten.to.dtype
// CHECK: torch.aten.add.Scalar
// CHECK: torch.aten.Int.Tensor
func.func @add_keeps_int8_overflow(%a: !torch.int) -> !torch.int {
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %false = torch.constant.bool false
  %int100 = torch.constant.int 100
  %x = torch.aten.tensor.int %a, %int1, %none, %false : !torch.int, !torch.int, !torch.none, !torch.bool -> !torch.vtensor<[],si8>
  %sum = torch.aten.add.Scalar %x, %int100, %int1 : !torch.vtensor<[],si8>, !torch.int, !torch.int -> !torch.vtensor<[],si8>
  %n = torch.aten.Int.Tensor %sum : !torch.vtensor<[],si8> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @float_of_an_int(
// CHECK-NEXT: torch.aten.Float.Scalar %arg0
func.func @float_of_an_int(%a: !torch.int) -> !torch.float {
  %x = torch.prim.NumToTensor.Scalar %a : !torch.int -> !torch.vtensor<[],si64>
  %real = torch.aten.Float.Tensor %x : !torch.vtensor<[],si64> -> !torch.float
  return %real : !torch.float
}

// CHECK-LABEL: @item_of_a_shape_is_a_size(
// CHECK: %[[N:.*]] = torch.aten.size.int %arg0, %int0
// CHECK-NEXT: return %[[N]]
func.func @item_of_a_shape_is_a_size(%x: !torch.vtensor<[?,3],f32>) -> !torch.int {
  %int0 = torch.constant.int 0
  %shape = torch.aten._shape_as_tensor %x : !torch.vtensor<[?,3],f32> -> !torch.vtensor<[2],si64>
  %batch = torch.aten.select.int %shape, %int0, %int0 : !torch.vtensor<[2],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.item %batch : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @fill_with_a_wrapped_int(
// CHECK-NEXT: torch.aten.masked_fill.Scalar %arg0, %arg1, %arg2 :
func.func @fill_with_a_wrapped_int(%x: !torch.vtensor<[2],f32>, %mask: !torch.vtensor<[2],i1>, %n: !torch.int) -> !torch.vtensor<[2],f32> {
  %t = torch.prim.NumToTensor.Scalar %n : !torch.int -> !torch.vtensor<[],si64>
  %y = torch.aten.masked_fill.Tensor %x, %mask, %t : !torch.vtensor<[2],f32>, !torch.vtensor<[2],i1>, !torch.vtensor<[],si64> -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
}

// CHECK-LABEL: @fill_with_a_wrapped_float(
// CHECK-NEXT: torch.aten.masked_fill.Scalar %arg0, %arg1, %arg2 :
func.func @fill_with_a_wrapped_float(%x: !torch.vtensor<[2],f32>, %mask: !torch.vtensor<[2],i1>, %f: !torch.float) -> !torch.vtensor<[2],f32> {
  %t = torch.prim.NumToTensor.Scalar %f : !torch.float -> !torch.vtensor<[],f64>
  %y = torch.aten.masked_fill.Tensor %x, %mask, %t : !torch.vtensor<[2],f32>, !torch.vtensor<[2],i1>, !torch.vtensor<[],f64> -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
}

// CHECK-LABEL: @fill_keeps_its_rounding(
// CHECK: torch.aten.masked_fill.Tensor
func.func @fill_keeps_its_rounding(%x: !torch.vtensor<[2],f64>, %mask: !torch.vtensor<[2],i1>, %f: !torch.float) -> !torch.vtensor<[2],f64> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %t = torch.aten.tensor.float %f, %none, %none, %false : !torch.float, !torch.none, !torch.none, !torch.bool -> !torch.vtensor<[],f32>
  %y = torch.aten.masked_fill.Tensor %x, %mask, %t : !torch.vtensor<[2],f64>, !torch.vtensor<[2],i1>, !torch.vtensor<[],f32> -> !torch.vtensor<[2],f64>
  return %y : !torch.vtensor<[2],f64>
}
