// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @product_with_an_item(
// CHECK-NOT: aten.Float.Tensor
// CHECK: aten.mul.Tensor
// CHECK: return
func.func @product_with_an_item(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,6],f32> {
  %0 = torch.aten.max %arg1 : !torch.vtensor<[4,6],f32> -> !torch.vtensor<[],f32>
  %1 = torch.aten.Float.Tensor %0 : !torch.vtensor<[],f32> -> !torch.float
  %2 = torch.aten.mul.Scalar %arg0, %1 : !torch.vtensor<[4,6],f32>, !torch.float -> !torch.vtensor<[4,6],f32>
  return %2 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @select_by_a_tensor(
// CHECK-NOT: aten.Int.Tensor
// CHECK: aten.embedding
// CHECK: return
func.func @select_by_a_tensor(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[],si64>) -> !torch.vtensor<[6],f32> {
  %int1 = torch.constant.int 1
  %int4 = torch.constant.int 4
  %int0 = torch.constant.int 0
  %0 = torch.aten.Int.Tensor %arg1 : !torch.vtensor<[],si64> -> !torch.int
  %1 = torch.aten.lt.int %0, %int0 : !torch.int, !torch.int -> !torch.bool
  %2 = torch.aten.Int.bool %1 : !torch.bool -> !torch.int
  %3 = torch.aten.mul.int %2, %int4 : !torch.int, !torch.int -> !torch.int
  %4 = torch.aten.add.int %0, %3 : !torch.int, !torch.int -> !torch.int
  %5 = torch.aten.add.int %4, %int1 : !torch.int, !torch.int -> !torch.int
  %6 = torch.aten.slice.Tensor %arg0, %int0, %4, %5, %int1 : !torch.vtensor<[4,6],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[1,6],f32>
  %7 = torch.aten.squeeze.dim %6, %int0 : !torch.vtensor<[1,6],f32>, !torch.int -> !torch.vtensor<[6],f32>
  return %7 : !torch.vtensor<[6],f32>
}

// CHECK-LABEL: @range_from_an_item
// CHECK-NOT: aten.arange
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @range_from_an_item(%arg0: !torch.vtensor<[],si64>) -> !torch.vtensor<[3],si64> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %int3 = torch.constant.int 3
  %start = torch.aten.Int.Tensor %arg0 : !torch.vtensor<[],si64> -> !torch.int
  %stop = torch.aten.add.int %start, %int3 : !torch.int, !torch.int -> !torch.int
  %0 = torch.aten.arange.start_step %start, %stop, %int1, %none, %none, %none, %none : !torch.int, !torch.int, !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[3],si64>
  return %0 : !torch.vtensor<[3],si64>
}

// CHECK-LABEL: @write_from_an_item
// CHECK-NOT: aten.slice_scatter
// CHECK: aten.where.self
// CHECK: return
func.func @write_from_an_item(%arg0: !torch.vtensor<[8],f32>, %arg1: !torch.vtensor<[3],f32>, %arg2: !torch.vtensor<[],si64>) -> !torch.vtensor<[8],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int3 = torch.constant.int 3
  %start = torch.aten.Int.Tensor %arg2 : !torch.vtensor<[],si64> -> !torch.int
  %stop = torch.aten.add.int %start, %int3 : !torch.int, !torch.int -> !torch.int
  %0 = torch.aten.slice_scatter %arg0, %arg1, %int0, %start, %stop, %int1 : !torch.vtensor<[8],f32>, !torch.vtensor<[3],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[8],f32>
  return %0 : !torch.vtensor<[8],f32>
}

// CHECK-LABEL: @tensor_of_a_computed_number
// CHECK-NOT: aten.mul.int
// CHECK: aten.mul.Tensor
// CHECK: return
func.func @tensor_of_a_computed_number(%arg0: !torch.vtensor<[1],si64>) -> !torch.vtensor<[],si64> {
  %n = torch.aten.Int.Tensor %arg0 : !torch.vtensor<[1],si64> -> !torch.int
  %square = torch.aten.mul.int %n, %n : !torch.int, !torch.int -> !torch.int
  %0 = torch.prim.NumToTensor.Scalar %square : !torch.int -> !torch.vtensor<[],si64>
  return %0 : !torch.vtensor<[],si64>
}
