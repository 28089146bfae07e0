// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Forms that stock cannot decompose become equal forms that it can.

// CHECK-LABEL: @softmax_of_one_number(
// CHECK: torch.aten.softmax.int {{.*}} -> !torch.vtensor<[1],f32>
func.func @softmax_of_one_number(%x: !torch.vtensor<[],f32>) -> !torch.vtensor<[],f32> {
  %int0 = torch.constant.int 0
  %none = torch.constant.none
  %y = torch.aten.softmax.int %x, %int0, %none : !torch.vtensor<[],f32>, !torch.int, !torch.none -> !torch.vtensor<[],f32>
  return %y : !torch.vtensor<[],f32>
}

// CHECK-LABEL: @circular_pad_without_its_zeros(
// CHECK: %[[PADS:.*]] = torch.prim.ListConstruct %int1, %int2 :
// CHECK-NEXT: torch.aten.pad %arg0, %[[PADS]]
func.func @circular_pad_without_its_zeros(%x: !torch.vtensor<[1,2,5],f32>) -> !torch.vtensor<[1,2,8],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int0 = torch.constant.int 0
  %circular = torch.constant.str "circular"
  %none = torch.constant.none
  %list1 = torch.prim.ListConstruct %int1, %int2, %int0, %int0 : (!torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.pad %x, %list1, %circular, %none : !torch.vtensor<[1,2,5],f32>, !torch.list<int>, !torch.str, !torch.none -> !torch.vtensor<[1,2,8],f32>
  return %y : !torch.vtensor<[1,2,8],f32>
}
