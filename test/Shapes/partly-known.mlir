// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// What does not depend on a free dim is static.

// CHECK-LABEL: @other_element_of_a_shape(
// CHECK: return %int10
func.func @other_element_of_a_shape(%x: !torch.vtensor<[?,5],f32>) -> !torch.int {
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %shape = torch.aten._shape_as_tensor %x : !torch.vtensor<[?,5],f32> -> !torch.vtensor<[2],si64>
  %doubled = torch.aten.mul.Scalar %shape, %int2 : !torch.vtensor<[2],si64>, !torch.int -> !torch.vtensor<[2],si64>
  %width = torch.aten.select.int %doubled, %int0, %int1 : !torch.vtensor<[2],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %n = torch.aten.item %width : !torch.vtensor<[],si64> -> !torch.int
  return %n : !torch.int
}

// CHECK-LABEL: @known_element_of_a_concatenation(
// CHECK: dense<[3, 4]>
func.func @known_element_of_a_concatenation(%free: !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %known = torch.vtensor.literal(dense<[3, 4]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %list1 = torch.prim.ListConstruct %free, %known : (!torch.vtensor<[1],si64>, !torch.vtensor<[2],si64>) -> !torch.list<vtensor>
  %all = torch.aten.cat %list1, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[3],si64>
  %tail = torch.aten.slice.Tensor %all, %int0, %int1, %none, %int1 : !torch.vtensor<[3],si64>, !torch.int, !torch.int, !torch.none, !torch.int -> !torch.vtensor<[2],si64>
  return %tail : !torch.vtensor<[2],si64>
}

// CHECK-LABEL: @range_from_n_to_n_plus_six(
// CHECK: torch.aten.arange.start {{.*}} -> !torch.vtensor<[6],si64>
func.func @range_from_n_to_n_plus_six(%n: !torch.int) -> !torch.vtensor<[?],si64> {
  %int6 = torch.constant.int 6
  %none = torch.constant.none
  %end = torch.aten.add.int %n, %int6 : !torch.int, !torch.int -> !torch.int
  %range = torch.aten.arange.start %n, %end, %none, %none, %none, %none : !torch.int, !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],si64>
  return %range : !torch.vtensor<[?],si64>
}

// CHECK-LABEL: @heads_of_attention(
// CHECK: torch.aten.linear {{.*}} -> !torch.vtensor<[?,?,64],f32>
// CHECK: torch.aten.view {{.*}} -> !torch.vtensor<[?,?,4,16],f32>
func.func @heads_of_attention(%x: !torch.vtensor<[?,?,64],f32>, %w: !torch.vtensor<[64,64],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %int-1 = torch.constant.int -1
  %int16 = torch.constant.int 16
  %batch = torch.aten.size.int %x, %int0 : !torch.vtensor<[?,?,64],f32>, !torch.int -> !torch.int
  %length = torch.aten.size.int %x, %int1 : !torch.vtensor<[?,?,64],f32>, !torch.int -> !torch.int
  %y = torch.aten.linear %x, %w, %none : !torch.vtensor<[?,?,64],f32>, !torch.vtensor<[64,64],f32>, !torch.none -> !torch.vtensor
  %list1 = torch.prim.ListConstruct %batch, %length, %int-1, %int16 : (!torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %z = torch.aten.view %y, %list1 : !torch.vtensor, !torch.list<int> -> !torch.vtensor
  return %z : !torch.vtensor
}

// CHECK-LABEL: @convolution_with_a_free_batch(
// CHECK: torch.aten.flatten.using_ints {{.*}} -> !torch.vtensor<[?,2048],f32>
func.func @convolution_with_a_free_batch(%x: !torch.vtensor<[?,3,32,32],f32>, %w: !torch.vtensor<[8,3,3,3],f32>) -> !torch.vtensor {
  %none = torch.constant.none
  %int2 = torch.constant.int 2
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %int-1 = torch.constant.int -1
  %list1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %list2 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %list3 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %list4 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.convolution %x, %w, %none, %list1, %list2, %list3, %false, %list4, %int1 : !torch.vtensor<[?,3,32,32],f32>, !torch.vtensor<[8,3,3,3],f32>, !torch.none, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor
  %z = torch.aten.flatten.using_ints %y, %int1, %int-1 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  return %z : !torch.vtensor
}

// The batch may be 1, and then the rank is 1.
// CHECK-LABEL: @squeeze_of_a_free_dim(
// CHECK: torch.aten.squeeze.dim {{.*}} -> !torch.vtensor<*,f32>
func.func @squeeze_of_a_free_dim(%x: !torch.vtensor<[?,4],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %y = torch.aten.squeeze.dim %x, %int0 : !torch.vtensor<[?,4],f32>, !torch.int -> !torch.vtensor
  return %y : !torch.vtensor
}

// `n + 1` may wrap around.
// CHECK-LABEL: @order_of_free_ints_stays_open(
// CHECK: torch.aten.gt.int
func.func @order_of_free_ints_stays_open(%n: !torch.int) -> !torch.bool {
  %int1 = torch.constant.int 1
  %more = torch.aten.add.int %n, %int1 : !torch.int, !torch.int -> !torch.int
  %grew = torch.aten.gt.int %more, %n : !torch.int, !torch.int -> !torch.bool
  return %grew : !torch.bool
}
