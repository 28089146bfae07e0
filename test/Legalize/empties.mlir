// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=stablehlo %s | FileCheck --check-prefix=STABLEHLO %s

// CHECK-LABEL: @cat_drops_an_empty_part(
// CHECK: return %arg1
func.func @cat_drops_an_empty_part(%arg0: !torch.vtensor<[4,0],f32>, %arg1: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,6],f32> {
  %0 = torch.prim.ListConstruct %arg0, %arg1 : (!torch.vtensor<[4,0],f32>, !torch.vtensor<[4,6],f32>) -> !torch.list<vtensor>
  %int1 = torch.constant.int 1
  %1 = torch.aten.cat %0, %int1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[4,6],f32>
  return %1 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @sum_of_nothing(
// CHECK: dense<0.000000e+00> : tensor<4xf32>
// CHECK: return
func.func @sum_of_nothing(%arg0: !torch.vtensor<[4,0],f32>) -> !torch.vtensor<[4],f32> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.sum.dim_IntList %arg0, %0, %false, %none : !torch.vtensor<[4,0],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[4],f32>
  return %1 : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @pad_of_nothing(
// CHECK: dense<3.000000e+00> : tensor<4x3xf32>
// CHECK: return
func.func @pad_of_nothing(%arg0: !torch.vtensor<[4,0],f32>) -> !torch.vtensor<[4,3],f32> {
  %float3.000000e00 = torch.constant.float 3.000000e+00
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int1, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float3.000000e00 : !torch.vtensor<[4,0],f32>, !torch.list<int>, !torch.float -> !torch.vtensor<[4,3],f32>
  return %1 : !torch.vtensor<[4,3],f32>
}

// CHECK-LABEL: @scatter_of_nothing(
// CHECK: return %arg0
func.func @scatter_of_nothing(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,0],f32>) -> !torch.vtensor<[4,6],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.aten.slice_scatter %arg0, %arg1, %int1, %int2, %int2, %int1 : !torch.vtensor<[4,6],f32>, !torch.vtensor<[4,0],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// STABLEHLO-LABEL: @uninitialized(
// STABLEHLO: dense<0.000000e+00> : tensor<2xf32>
// STABLEHLO: return
func.func @uninitialized() -> !torch.vtensor<[2],f32> {
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %none = torch.constant.none
  %none_0 = torch.constant.none
  %none_1 = torch.constant.none
  %none_2 = torch.constant.none
  %none_3 = torch.constant.none
  %1 = torch.aten.empty.memory_format %0, %none, %none_0, %none_1, %none_2, %none_3 : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[2],f32>
  return %1 : !torch.vtensor<[2],f32>
}
