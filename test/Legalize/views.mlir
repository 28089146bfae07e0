// RUN: torch-mlir-static-opt --torch-static-legalize=target=stablehlo %s | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck --check-prefix=TOSA %s

// TOSA-LABEL: @slice_from_none(
// TOSA: aten.slice.Tensor %arg0, %int0, %int0, %int3
// TOSA: return
func.func @slice_from_none(%arg0: !torch.vtensor<[6],f32>) -> !torch.vtensor<[3],f32> {
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %int3 = torch.constant.int 3
  %int1 = torch.constant.int 1
  %0 = torch.aten.slice.Tensor %arg0, %int0, %none, %int3, %int1 : !torch.vtensor<[6],f32>, !torch.int, !torch.none, !torch.int, !torch.int -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @roll_wraps_its_shift(
// CHECK: aten.slice.Tensor %arg0, %int0, %int4, %int6
// CHECK: aten.cat
// CHECK: return
func.func @roll_wraps_its_shift(%arg0: !torch.vtensor<[6],f32>) -> !torch.vtensor<[6],f32> {
  %int0 = torch.constant.int 0
  %int8 = torch.constant.int 8
  %0 = torch.prim.ListConstruct %int8 : (!torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %2 = torch.aten.roll %arg0, %0, %1 : !torch.vtensor<[6],f32>, !torch.list<int>, !torch.list<int> -> !torch.vtensor<[6],f32>
  return %2 : !torch.vtensor<[6],f32>
}

// CHECK-LABEL: @unfold(
// CHECK-NOT: aten.unfold
// CHECK: aten.permute
// CHECK: return
func.func @unfold(%arg0: !torch.vtensor<[2,4,9],f32>) -> !torch.vtensor<[2,3,9,2],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %0 = torch.aten.unfold %arg0, %int1, %int2, %int1 : !torch.vtensor<[2,4,9],f32>, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[2,3,9,2],f32>
  return %0 : !torch.vtensor<[2,3,9,2],f32>
}

// CHECK-LABEL: @diagonal(
// CHECK-NOT: aten.diagonal
// CHECK: aten.cat
// CHECK: return
func.func @diagonal(%arg0: !torch.vtensor<[5,5],f32>) -> !torch.vtensor<[5],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %0 = torch.aten.diagonal %arg0, %int0, %int0, %int1 : !torch.vtensor<[5,5],f32>, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[5],f32>
  return %0 : !torch.vtensor<[5],f32>
}
