// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @ceil_mode_becomes_padding(
// CHECK: aten.constant_pad_nd
// CHECK: aten.max_pool2d {{.*}}, %false :
// CHECK: return
func.func @ceil_mode_becomes_padding(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,3,3],f32> {
  %true = torch.constant.bool true
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %0 = torch.prim.ListConstruct %int3, %int3 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %4 = torch.aten.max_pool2d %arg0, %0, %1, %2, %3, %true : !torch.vtensor<[1,2,7,6],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,3,3],f32>
  return %4 : !torch.vtensor<[1,2,3,3],f32>
}

// CHECK-LABEL: @dilation_becomes_gathers(
// CHECK-NOT: aten.max_pool
// CHECK: aten.max.dim
// CHECK: return
func.func @dilation_becomes_gathers(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,5,4],f32> {
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %4 = torch.aten.max_pool2d %arg0, %0, %1, %2, %3, %false : !torch.vtensor<[1,2,7,6],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,5,4],f32>
  return %4 : !torch.vtensor<[1,2,5,4],f32>
}

// CHECK-LABEL: @leaves_a_plain_pool(
// CHECK: aten.max_pool2d %arg0
// CHECK: return
func.func @leaves_a_plain_pool(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,3,3],f32> {
  %false = torch.constant.bool false
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %4 = torch.aten.max_pool2d %arg0, %0, %1, %2, %3, %false : !torch.vtensor<[1,2,7,6],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool -> !torch.vtensor<[1,2,3,3],f32>
  return %4 : !torch.vtensor<[1,2,3,3],f32>
}

// CHECK-LABEL: @average_with_a_divisor(
// CHECK-NOT: aten.avg_pool
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @average_with_a_divisor(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,3,3],f32> {
  %int5 = torch.constant.int 5
  %true = torch.constant.bool true
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.aten.avg_pool2d %arg0, %0, %1, %2, %false, %true, %int5 : !torch.vtensor<[1,2,7,6],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.bool, !torch.int -> !torch.vtensor<[1,2,3,3],f32>
  return %3 : !torch.vtensor<[1,2,3,3],f32>
}

// CHECK-LABEL: @even_adaptive_average_is_a_pool(
// CHECK: aten.avg_pool2d %arg0
// CHECK: return
func.func @even_adaptive_average_is_a_pool(%arg0: !torch.vtensor<[1,2,7,6],f32>) -> !torch.vtensor<[1,2,1,3],f32> {
  %int1 = torch.constant.int 1
  %int3 = torch.constant.int 3
  %0 = torch.prim.ListConstruct %int1, %int3 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.adaptive_avg_pool2d %arg0, %0 : !torch.vtensor<[1,2,7,6],f32>, !torch.list<int> -> !torch.vtensor<[1,2,1,3],f32>
  return %1 : !torch.vtensor<[1,2,1,3],f32>
}

// CHECK-LABEL: @uneven_adaptive_max(
// CHECK: aten.max.dim
// CHECK: aten.embedding
// CHECK: return
func.func @uneven_adaptive_max(%arg0: !torch.vtensor<[1,2,7],f32>) -> (!torch.vtensor<[1,2,3],f32>, !torch.vtensor<[1,2,3],si64>) {
  %int3 = torch.constant.int 3
  %0 = torch.prim.ListConstruct %int3 : (!torch.int) -> !torch.list<int>
  %result0, %result1 = torch.aten.adaptive_max_pool1d %arg0, %0 : !torch.vtensor<[1,2,7],f32>, !torch.list<int> -> !torch.vtensor<[1,2,3],f32>, !torch.vtensor<[1,2,3],si64>
  return %result0, %result1 : !torch.vtensor<[1,2,3],f32>, !torch.vtensor<[1,2,3],si64>
}
