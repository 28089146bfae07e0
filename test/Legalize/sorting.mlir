// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @integers_are_sorted_by_counting(
// CHECK-NOT: aten.sort
// CHECK: aten.lt.Tensor {{.*}} -> !torch.vtensor<[5,5],i1>
// CHECK-NOT: aten.sort
func.func @integers_are_sorted_by_counting(%x: !torch.vtensor<[5],si32>) -> !torch.vtensor<[5],si32> {
  %int0 = torch.constant.int 0
  %false = torch.constant.bool false
  %values, %indices = torch.aten.sort %x, %int0, %false : !torch.vtensor<[5],si32>, !torch.int, !torch.bool -> !torch.vtensor<[5],si32>, !torch.vtensor<[5],si64>
  return %values : !torch.vtensor<[5],si32>
}

// CHECK-LABEL: @kth_value_is_one_of_the_sorted(
// CHECK: aten.sort
// CHECK: aten.slice.Tensor {{.*}} -> !torch.vtensor<[1],f32>
func.func @kth_value_is_one_of_the_sorted(%x: !torch.vtensor<[5],f32>) -> !torch.vtensor<[],f32> {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %false = torch.constant.bool false
  %values, %indices = torch.aten.kthvalue %x, %int2, %int0, %false : !torch.vtensor<[5],f32>, !torch.int, !torch.int, !torch.bool -> !torch.vtensor<[],f32>, !torch.vtensor<[],si64>
  return %values : !torch.vtensor<[],f32>
}
