// RUN: torch-mlir-static-opt --torch-static-resolve=max-elements=4 %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-resolve=max-elements=4 %t | diff %t -

// Above the cap, only splats fold. Types resolve all the same.

// CHECK-LABEL: @at_the_cap(
// CHECK: dense<[0, 1, 2, 3]>
func.func @at_the_cap() -> !torch.vtensor {
  %int4 = torch.constant.int 4
  %none = torch.constant.none
  %x = torch.aten.arange %int4, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %x : !torch.vtensor
}

// CHECK-LABEL: @above_the_cap(
// CHECK: torch.aten.arange {{.*}} -> !torch.vtensor<[5],si64>
func.func @above_the_cap() -> !torch.vtensor {
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %x = torch.aten.arange %int5, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %x : !torch.vtensor
}

// CHECK-LABEL: @few_elements_of_a_large_literal(
// CHECK: dense<[2, 7]>
func.func @few_elements_of_a_large_literal() -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int4 = torch.constant.int 4
  %int3 = torch.constant.int 3
  %x = torch.vtensor.literal(dense<[2, 3, 5, 7, 11]> : tensor<5xsi64>) : !torch.vtensor<[5],si64>
  %y = torch.aten.slice.Tensor %x, %int0, %int0, %int4, %int3 : !torch.vtensor<[5],si64>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @splat_above_the_cap(
// CHECK: dense<1.000000e+00> : tensor<5xf32>
func.func @splat_above_the_cap() -> !torch.vtensor {
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %list1 = torch.prim.ListConstruct %int5 : (!torch.int) -> !torch.list<int>
  %x = torch.aten.ones %list1, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor
  return %x : !torch.vtensor
}
