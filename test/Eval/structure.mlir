// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Values are eager's. test/python/test_fold_property.py covers each op and dtype.

// torch.arange(6).view(2, 3).t().flip(0)[::2]
// CHECK-LABEL: @moving_elements(
// CHECK: dense<{{\[\[2, 5\], \[0, 3\]\]}}>
func.func @moving_elements() -> !torch.vtensor {
  %int6 = torch.constant.int 6
  %none = torch.constant.none
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %int0 = torch.constant.int 0
  %range = torch.aten.arange %int6, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  %list1 = torch.prim.ListConstruct %int2, %int3 : (!torch.int, !torch.int) -> !torch.list<int>
  %grid = torch.aten.view %range, %list1 : !torch.vtensor, !torch.list<int> -> !torch.vtensor
  %turned = torch.aten.t %grid : !torch.vtensor -> !torch.vtensor
  %list2 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %flipped = torch.aten.flip %turned, %list2 : !torch.vtensor, !torch.list<int> -> !torch.vtensor
  %rows = torch.aten.slice.Tensor %flipped, %int0, %none, %none, %int2 : !torch.vtensor, !torch.int, !torch.none, !torch.none, !torch.int -> !torch.vtensor
  return %rows : !torch.vtensor
}

// torch.tensor([2, 3, 5]).cumsum(0).gather(0, torch.tensor([2, 0])).prod()
// CHECK-LABEL: @reducing(
// CHECK: dense<20>
func.func @reducing() -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %false = torch.constant.bool false
  %x = torch.vtensor.literal(dense<[2, 3, 5]> : tensor<3xsi64>) : !torch.vtensor<[3],si64>
  %sums = torch.aten.cumsum %x, %int0, %none : !torch.vtensor<[3],si64>, !torch.int, !torch.none -> !torch.vtensor
  %index = torch.vtensor.literal(dense<[2, 0]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %picked = torch.aten.gather %sums, %int0, %index, %false : !torch.vtensor, !torch.int, !torch.vtensor<[2],si64>, !torch.bool -> !torch.vtensor
  %total = torch.aten.prod %picked, %none : !torch.vtensor, !torch.none -> !torch.vtensor
  return %total : !torch.vtensor
}

// CHECK-LABEL: @constant_mask_sizes_its_result(
// CHECK: torch.aten.index.Tensor {{.*}} -> !torch.vtensor<[3,2],f32>
func.func @constant_mask_sizes_its_result(%x: !torch.vtensor<[4,2],f32>) -> !torch.vtensor<[?,2],f32> {
  %mask = torch.vtensor.literal(dense<[true, false, true, true]> : tensor<4xi1>) : !torch.vtensor<[4],i1>
  %list1 = torch.prim.ListConstruct %mask : (!torch.vtensor<[4],i1>) -> !torch.list<vtensor>
  %y = torch.aten.index.Tensor %x, %list1 : !torch.vtensor<[4,2],f32>, !torch.list<vtensor> -> !torch.vtensor<[?,2],f32>
  return %y : !torch.vtensor<[?,2],f32>
}

// CHECK-LABEL: @splat_of_a_trillion_elements(
// CHECK: dense<4000000000000>
func.func @splat_of_a_trillion_elements() -> !torch.vtensor {
  %int1000000 = torch.constant.int 1000000
  %int3 = torch.constant.int 3
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %list1 = torch.prim.ListConstruct %int1000000, %int1000000 : (!torch.int, !torch.int) -> !torch.list<int>
  %x = torch.aten.full %list1, %int3, %none, %none, %none, %none : !torch.list<int>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  %y = torch.aten.add.Scalar %x, %int1, %int1 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %total = torch.aten.sum %y, %none : !torch.vtensor, !torch.none -> !torch.vtensor
  return %total : !torch.vtensor
}

// CHECK-LABEL: @index_out_of_range_stays(
// CHECK: torch.aten.select.int
func.func @index_out_of_range_stays() -> !torch.vtensor<[],si64> {
  %int0 = torch.constant.int 0
  %int3 = torch.constant.int 3
  %x = torch.vtensor.literal(dense<[2, 3, 5]> : tensor<3xsi64>) : !torch.vtensor<[3],si64>
  %y = torch.aten.select.int %x, %int0, %int3 : !torch.vtensor<[3],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  return %y : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @cat_of_zero_dim_tensors_stays(
// CHECK: torch.aten.cat
func.func @cat_of_zero_dim_tensors_stays() -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %x = torch.vtensor.literal(dense<2> : tensor<si64>) : !torch.vtensor<[],si64>
  %list1 = torch.prim.ListConstruct %x, %x : (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>) -> !torch.list<vtensor>
  %y = torch.aten.cat %list1, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @slice_of_a_list(
// CHECK: torch.prim.ListConstruct %int7, %int3
func.func @slice_of_a_list(%x: !torch.vtensor<[2,3,5,7],f32>) -> !torch.list<int> {
  %none = torch.constant.none
  %int-2 = torch.constant.int -2
  %sizes = torch.aten.size %x : !torch.vtensor<[2,3,5,7],f32> -> !torch.list<int>
  %backwards = torch.aten.slice.t %sizes, %none, %none, %int-2 : !torch.list<int>, !torch.none, !torch.none, !torch.int -> !torch.list<int>
  return %backwards : !torch.list<int>
}
