// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Shapes that torch-mlir's library gets wrong, as eager gives them.

// CHECK-LABEL: @convolution_without_a_batch(
// CHECK: -> !torch.vtensor<[3,3],f32>
func.func @convolution_without_a_batch(%x: !torch.vtensor<[4,5],f32>, %w: !torch.vtensor<[3,4,3],f32>) -> !torch.vtensor {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %list1 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %list2 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %list3 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int>
  %y = torch.aten.conv1d %x, %w, %none, %list1, %list2, %list3, %int1 : !torch.vtensor<[4,5],f32>, !torch.vtensor<[3,4,3],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @same_padding_with_dilation(
// CHECK: -> !torch.vtensor<[1,1,5,5],f32>
func.func @same_padding_with_dilation(%x: !torch.vtensor<[1,4,5,5],f32>, %w: !torch.vtensor<[1,4,2,3],f32>) -> !torch.vtensor {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %same = torch.constant.str "same"
  %int3 = torch.constant.int 3
  %list1 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %list2 = torch.prim.ListConstruct %int3, %int3 : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.conv2d.padding %x, %w, %none, %list1, %same, %list2, %int1 : !torch.vtensor<[1,4,5,5],f32>, !torch.vtensor<[1,4,2,3],f32>, !torch.none, !torch.list<int>, !torch.str, !torch.list<int>, !torch.int -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @interpolation_in_one_dim(
// CHECK: -> !torch.vtensor<[1,2,7],f32>
func.func @interpolation_in_one_dim(%x: !torch.vtensor<[1,2,5],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %float1.5 = torch.constant.float 1.5
  %none = torch.constant.none
  %nearest = torch.constant.str "nearest"
  %false = torch.constant.bool false
  %scales = torch.prim.ListConstruct %float1.5 : (!torch.float) -> !torch.list<float>
  %y = torch.aten.__interpolate.size_list_scale_list %x, %none, %scales, %nearest, %none, %none, %false : !torch.vtensor<[1,2,5],f32>, !torch.none, !torch.list<float>, !torch.str, !torch.none, !torch.none, !torch.bool -> !torch.vtensor<[?,?,?],f32>
  return %y : !torch.vtensor<[?,?,?],f32>
}

// CHECK-LABEL: @logaddexp_broadcasts(
// CHECK: -> !torch.vtensor<[10,10,5],f32>
func.func @logaddexp_broadcasts(%x: !torch.vtensor<[10,1,5],f32>, %y: !torch.vtensor<[10,5],f32>) -> !torch.vtensor {
  %z = torch.aten.logaddexp %x, %y : !torch.vtensor<[10,1,5],f32>, !torch.vtensor<[10,5],f32> -> !torch.vtensor
  return %z : !torch.vtensor
}

// CHECK-LABEL: @fourier_transform_of_a_given_length(
// CHECK: -> !torch.vtensor<[5,6],complex<f32>>
func.func @fourier_transform_of_a_given_length(%x: !torch.vtensor<[5,6],f32>) -> !torch.vtensor {
  %int10 = torch.constant.int 10
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %y = torch.aten.fft_rfft %x, %int10, %int1, %none : !torch.vtensor<[5,6],f32>, !torch.int, !torch.int, !torch.none -> !torch.vtensor
  return %y : !torch.vtensor
}

// The library refuses two batch dims, which must not read as an op that raises: those stay.
// CHECK-LABEL: @unused_determinant_of_two_batch_dims(
// CHECK-NEXT: return
func.func @unused_determinant_of_two_batch_dims(%x: !torch.vtensor<[?,4,2,2],f32>) {
  %det, %lu, %pivots = torch.aten._linalg_det %x : !torch.vtensor<[?,4,2,2],f32> -> !torch.vtensor<[?,4],f32>, !torch.vtensor<[?,4,2,2],f32>, !torch.vtensor<[?,4,2],si32>
  return
}
