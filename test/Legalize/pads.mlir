// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @negative_pad_crops(
// CHECK: aten.constant_pad_nd {{.*}} -> !torch.vtensor<[4,8],f32>
// CHECK: aten.slice.Tensor {{.*}} -> !torch.vtensor<[4,7],f32>
// CHECK: return
func.func @negative_pad_crops(%arg0: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,7],f32> {
  %float0.000000e00 = torch.constant.float 0.000000e+00
  %int-1 = torch.constant.int -1
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int-1, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float0.000000e00 : !torch.vtensor<[4,6],f32>, !torch.list<int>, !torch.float -> !torch.vtensor<[4,7],f32>
  return %1 : !torch.vtensor<[4,7],f32>
}

// CHECK-LABEL: @leaves_a_positive_pad(
// CHECK: aten.constant_pad_nd
// CHECK-NOT: aten.slice
// CHECK: return
func.func @leaves_a_positive_pad(%arg0: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[4,9],f32> {
  %float0.000000e00 = torch.constant.float 0.000000e+00
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int1, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float0.000000e00 : !torch.vtensor<[4,6],f32>, !torch.list<int>, !torch.float -> !torch.vtensor<[4,9],f32>
  return %1 : !torch.vtensor<[4,9],f32>
}

// CHECK-LABEL: @fills_doubles_with_a_double(
// CHECK: dense<1.000000e-01>
// CHECK: aten.cat
// CHECK: return
func.func @fills_doubles_with_a_double(%arg0: !torch.vtensor<[4,6],f64>) -> !torch.vtensor<[4,8],f64> {
  %float1.000000e-01 = torch.constant.float 1.000000e-01
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.constant_pad_nd %arg0, %0, %float1.000000e-01 : !torch.vtensor<[4,6],f64>, !torch.list<int>, !torch.float -> !torch.vtensor<[4,8],f64>
  return %1 : !torch.vtensor<[4,8],f64>
}

// CHECK-LABEL: @circular(
// CHECK: aten.slice.Tensor %arg0, %int2, %int4, %int6
// CHECK: aten.cat
// CHECK: return
func.func @circular(%arg0: !torch.vtensor<[1,1,6],f32>) -> !torch.vtensor<[1,1,8],f32> {
  %none = torch.constant.none
  %str = torch.constant.str "circular"
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %0 = torch.prim.ListConstruct %int2, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.pad %arg0, %0, %str, %none : !torch.vtensor<[1,1,6],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[1,1,8],f32>
  return %1 : !torch.vtensor<[1,1,8],f32>
}

// CHECK-LABEL: @reflection(
// CHECK: aten.flip
// CHECK: aten.cat
// CHECK: return
func.func @reflection(%arg0: !torch.vtensor<[1,6],f32>) -> !torch.vtensor<[1,8],f32> {
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %0 = torch.prim.ListConstruct %int2, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.reflection_pad1d %arg0, %0 : !torch.vtensor<[1,6],f32>, !torch.list<int> -> !torch.vtensor<[1,8],f32>
  return %1 : !torch.vtensor<[1,8],f32>
}
