// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @any_over_two_dims(
// CHECK: aten.any.dim
// CHECK: aten.any.dim
// CHECK: return
func.func @any_over_two_dims(%arg0: !torch.vtensor<[4,6],i1>) -> !torch.vtensor<[],i1> {
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int0, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.any.dims %arg0, %0, %false : !torch.vtensor<[4,6],i1>, !torch.list<int>, !torch.bool -> !torch.vtensor<[],i1>
  return %1 : !torch.vtensor<[],i1>
}

// CHECK-LABEL: @integer_argmin_does_not_negate(
// CHECK: aten.bitwise_not
// CHECK: aten.max.dim
// CHECK: return
func.func @integer_argmin_does_not_negate(%arg0: !torch.vtensor<[12],si64>) -> !torch.vtensor<[],si64> {
  %int0 = torch.constant.int 0
  %false = torch.constant.bool false
  %values, %indices = torch.aten.min.dim %arg0, %int0, %false : !torch.vtensor<[12],si64>, !torch.int, !torch.bool -> !torch.vtensor<[],si64>, !torch.vtensor<[],si64>
  return %indices : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @cumprod_of_six_takes_three_steps(
// CHECK: aten.mul.Tensor
// CHECK: aten.mul.Tensor
// CHECK: aten.mul.Tensor
// CHECK-NOT: aten.mul.Tensor
// CHECK: return
func.func @cumprod_of_six_takes_three_steps(%arg0: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,6],f32> {
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.aten.cumprod %arg0, %int1, %none : !torch.vtensor<[4,6],f32>, !torch.int, !torch.none -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @cummax(
// CHECK: aten.ge.Tensor
// CHECK: aten.where.self
// CHECK: return
func.func @cummax(%arg0: !torch.vtensor<[2],f32>) -> (!torch.vtensor<[2],f32>, !torch.vtensor<[2],si64>) {
  %int0 = torch.constant.int 0
  %0:2 = torch.operator "torch.aten.cummax"(%arg0, %int0) : (!torch.vtensor<[2],f32>, !torch.int) -> (!torch.vtensor<[2],f32>, !torch.vtensor<[2],si64>) 
  return %0#0, %0#1 : !torch.vtensor<[2],f32>, !torch.vtensor<[2],si64>
}

// CHECK-LABEL: @cdist(
// CHECK: aten.sub.Tensor
// CHECK: aten.linalg_vector_norm
func.func @cdist(%x: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,4],f32> {
  %p = torch.constant.float 2.0
  %none = torch.constant.none
  %0 = torch.operator "torch.aten._cdist_forward"(%x, %x, %p, %none) : (!torch.vtensor<[4,6],f32>, !torch.vtensor<[4,6],f32>, !torch.float, !torch.none) -> !torch.vtensor<[4,4],f32>
  return %0 : !torch.vtensor<[4,4],f32>
}
