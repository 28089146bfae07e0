// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @nearest(
// CHECK: dense<[0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]>
// CHECK: aten.embedding
// CHECK: return
func.func @nearest(%arg0: !torch.vtensor<[1,1,1,6],f32>) -> !torch.vtensor<[1,1,1,12],f32> {
  %false = torch.constant.bool false
  %str = torch.constant.str "nearest"
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %int12 = torch.constant.int 12
  %0 = torch.prim.ListConstruct %int1, %int12 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.__interpolate.size_list_scale_list %arg0, %0, %none, %str, %none, %none, %false : !torch.vtensor<[1,1,1,6],f32>, !torch.list<int>, !torch.none, !torch.str, !torch.none, !torch.none, !torch.bool -> !torch.vtensor<[1,1,1,12],f32>
  return %1 : !torch.vtensor<[1,1,1,12],f32>
}

// CHECK-LABEL: @linear_with_aligned_corners(
// CHECK: [1.000000e+00, 0.000000e+00], [5.000000e-01, 5.000000e-01], [1.000000e+00, 0.000000e+00]
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @linear_with_aligned_corners(%arg0: !torch.vtensor<[1,1,2],f32>) -> !torch.vtensor<[1,1,3],f32> {
  %none = torch.constant.none
  %true = torch.constant.bool true
  %int3 = torch.constant.int 3
  %0 = torch.prim.ListConstruct %int3 : (!torch.int) -> !torch.list<int>
  %1 = torch.operator "torch.aten.upsample_linear1d.vec"(%arg0, %0, %true, %none) : (!torch.vtensor<[1,1,2],f32>, !torch.list<int>, !torch.bool, !torch.none) -> !torch.vtensor<[1,1,3],f32> 
  return %1 : !torch.vtensor<[1,1,3],f32>
}

// CHECK-LABEL: @leaves_the_bilinear_doubling_that_tosa_has(
// CHECK: aten.upsample_bilinear2d.vec
// CHECK: return
func.func @leaves_the_bilinear_doubling_that_tosa_has(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,14,12],f32> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %float2.000000e00 = torch.constant.float 2.000000e+00
  %0 = torch.prim.ListConstruct %float2.000000e00, %float2.000000e00 : (!torch.float, !torch.float) -> !torch.list<float>
  %1 = torch.aten.upsample_bilinear2d.vec %arg0, %none, %false, %0 : !torch.vtensor<[1,2,7,6],f32>, !torch.none, !torch.bool, !torch.list<float> -> !torch.vtensor<[1,2,14,12],f32>
  return %1 : !torch.vtensor<[1,2,14,12],f32>
}
