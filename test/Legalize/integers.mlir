// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @reads_bytes_as_unsigned(
// CHECK: dense<255>
// CHECK: aten.bitwise_and.Tensor
// CHECK: return
func.func @reads_bytes_as_unsigned(%arg0: !torch.vtensor<[12],ui8>) -> !torch.vtensor<[12],f32> {
  %int6 = torch.constant.int 6
  %false = torch.constant.bool false
  %none = torch.constant.none
  %0 = torch.aten.to.dtype %arg0, %int6, %false, %false, %none : !torch.vtensor<[12],ui8>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[12],f32>
  return %0 : !torch.vtensor<[12],f32>
}

// CHECK-LABEL: @widens_bytes_for_max(
// CHECK: aten.max {{.*}} !torch.vtensor<[12],si32>
// CHECK: return
func.func @widens_bytes_for_max(%arg0: !torch.vtensor<[12],ui8>) -> !torch.vtensor<[],ui8> {
  %0 = torch.aten.max %arg0 : !torch.vtensor<[12],ui8> -> !torch.vtensor<[],ui8>
  return %0 : !torch.vtensor<[],ui8>
}

// CHECK-LABEL: @widens_bytes_for_pad(
// CHECK: aten.constant_pad_nd {{.*}} !torch.vtensor<[12],si32>
// CHECK: return
func.func @widens_bytes_for_pad(%arg0: !torch.vtensor<[12],ui8>) -> !torch.vtensor<[14],ui8> {
  %float2.000000e02 = torch.constant.float 2.000000e+02
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float2.000000e02 : !torch.vtensor<[12],ui8>, !torch.list<int>, !torch.float -> !torch.vtensor<[14],ui8>
  return %1 : !torch.vtensor<[14],ui8>
}

// CHECK-LABEL: @moves_bytes_as_signed(
// CHECK: aten.where.self {{.*}} -> !torch.vtensor<[12],si8>
// CHECK: return
func.func @moves_bytes_as_signed(%arg0: !torch.vtensor<[12],ui8>, %arg1: !torch.vtensor<[12],i1>) -> !torch.vtensor<[12],ui8> {
  %0 = torch.vtensor.literal(dense<250> : tensor<ui8>) : !torch.vtensor<[],ui8>
  %1 = torch.aten.where.self %arg1, %arg0, %0 : !torch.vtensor<[12],i1>, !torch.vtensor<[12],ui8>, !torch.vtensor<[],ui8> -> !torch.vtensor<[12],ui8>
  return %1 : !torch.vtensor<[12],ui8>
}

// CHECK-LABEL: @adds_in_64_bits(
// CHECK: aten.cat
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @adds_in_64_bits(%arg0: !torch.vtensor<[12],si64>, %arg1: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.add.Tensor %arg1, %arg0, %int1 : !torch.vtensor<[12],si64>, !torch.vtensor<[12],si64>, !torch.int -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}

// CHECK-LABEL: @negates_by_a_product(
// CHECK: dense<-1>
// CHECK: aten.mul.Tensor
// CHECK: return
func.func @negates_by_a_product(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %0 = torch.aten.neg %arg0 : !torch.vtensor<[12],si64> -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}

// CHECK-LABEL: @cubes_by_products(
// CHECK-NOT: aten.pow
// CHECK: aten.mul.Tensor
// CHECK: aten.mul.Tensor
// CHECK: return
func.func @cubes_by_products(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %int3 = torch.constant.int 3
  %0 = torch.aten.pow.Tensor_Scalar %arg0, %int3 : !torch.vtensor<[12],si64>, !torch.int -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}

// CHECK-LABEL: @shifts_by_a_number(
// CHECK: aten.bitwise_left_shift.Tensor
// CHECK: return
func.func @shifts_by_a_number(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[12],si64> {
  %int2 = torch.constant.int 2
  %0 = torch.aten.__lshift__.Scalar %arg0, %int2 : !torch.vtensor<[12],si64>, !torch.int -> !torch.vtensor<[12],si64>
  return %0 : !torch.vtensor<[12],si64>
}

// CHECK-LABEL: @drops_the_options_of_a_cast(
// CHECK: aten.to.dtype %arg0, %int7, %false, %false
// CHECK: return
func.func @drops_the_options_of_a_cast(%arg0: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f64> {
  %int7 = torch.constant.int 7
  %true = torch.constant.bool true
  %none = torch.constant.none
  %0 = torch.aten.to.dtype %arg0, %int7, %true, %true, %none : !torch.vtensor<[3],f32>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[3],f64>
  return %0 : !torch.vtensor<[3],f64>
}
