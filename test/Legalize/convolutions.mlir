// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @grouped_transposed(
// CHECK: aten.flip
// CHECK: aten.convolution {{.*}}, %false,
// CHECK: return
func.func @grouped_transposed(%arg0: !torch.vtensor<[1,2,4],f32>, %arg1: !torch.vtensor<[2,1,3],f32>) -> !torch.vtensor<[1,2,9],f32> {
  %true = torch.constant.bool true
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %int2 = torch.constant.int 2
  %0 = torch.prim.ListConstruct %int2 : (!torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.convolution %arg0, %arg1, %none, %0, %1, %2, %true, %3, %int2 : !torch.vtensor<[1,2,4],f32>, !torch.vtensor<[2,1,3],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,9],f32>
  return %4 : !torch.vtensor<[1,2,9],f32>
}

// CHECK-LABEL: @grouped_3d(
// CHECK: aten.convolution {{.*}} -> !torch.vtensor<[2,2,2,2],f32>
// CHECK: aten.convolution
// CHECK: aten.add.Tensor
// CHECK: return
func.func @grouped_3d(%arg0: !torch.vtensor<[1,2,3,3,3],f32>, %arg1: !torch.vtensor<[2,1,2,2,2],f32>) -> !torch.vtensor<[1,2,2,2,2],f32> {
  %int2 = torch.constant.int 2
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1, %int1, %int1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int0, %int0, %int0 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int1, %int1, %int1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int0, %int0, %int0 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %4 = torch.aten.convolution %arg0, %arg1, %none, %0, %1, %2, %false, %3, %int2 : !torch.vtensor<[1,2,3,3,3],f32>, !torch.vtensor<[2,1,2,2,2],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,2,2,2,2],f32>
  return %4 : !torch.vtensor<[1,2,2,2,2],f32>
}

// CHECK-LABEL: @many_groups(
// CHECK: aten.convolution {{.*}}, %int16 :
// CHECK: aten.convolution {{.*}}, %int16 :
// CHECK: aten.cat
// CHECK: return
func.func @many_groups(%arg0: !torch.vtensor<[1,64,4],f32>, %arg1: !torch.vtensor<[32,2,1],f32>) -> !torch.vtensor<[1,32,4],f32> {
  %int32 = torch.constant.int 32
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %0 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.convolution %arg0, %arg1, %none, %0, %1, %2, %false, %3, %int32 : !torch.vtensor<[1,64,4],f32>, !torch.vtensor<[32,2,1],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,32,4],f32>
  return %4 : !torch.vtensor<[1,32,4],f32>
}
