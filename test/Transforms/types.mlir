// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Values and types resolve together, and signatures stay as they are.

// CHECK-LABEL: @chain_of_dependent_shapes(
// CHECK: torch.aten.repeat {{.*}} -> !torch.vtensor<[12],f32>
// CHECK: torch.aten.view {{.*}} -> !torch.vtensor<[2,6],f32>
// CHECK: torch.aten.expand {{.*}} -> !torch.vtensor<[12,2,6],f32>
// CHECK: %[[D:.*]] = torch.aten.slice.Tensor {{.*}} -> !torch.vtensor<[3,2,6],f32>
// CHECK-NEXT: torch.tensor_static_info_cast %[[D]] : {{.*}} to !torch.vtensor<[?,?,?],f32>
func.func @chain_of_dependent_shapes(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int-1 = torch.constant.int -1
  %false = torch.constant.bool false
  %none = torch.constant.none
  %int5 = torch.constant.int 5
  %n = torch.aten.size.int %x, %int0 : !torch.vtensor<[3],f32>, !torch.int -> !torch.int
  %more = torch.aten.add.int %n, %int1 : !torch.int, !torch.int -> !torch.int
  %list1 = torch.prim.ListConstruct %more : (!torch.int) -> !torch.list<int>
  %a = torch.aten.repeat %x, %list1 : !torch.vtensor<[3],f32>, !torch.list<int> -> !torch.vtensor<[?],f32>
  %m = torch.aten.size.int %a, %int0 : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %list2 = torch.prim.ListConstruct %int2, %int-1 : (!torch.int, !torch.int) -> !torch.list<int>
  %b = torch.aten.view %a, %list2 : !torch.vtensor<[?],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
  %list3 = torch.prim.ListConstruct %m, %int-1, %int-1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %c = torch.aten.expand %b, %list3, %false : !torch.vtensor<[?,?],f32>, !torch.list<int>, !torch.bool -> !torch.vtensor<[?,?,?],f32>
  %d = torch.aten.slice.Tensor %c, %int0, %int1, %none, %int5 : !torch.vtensor<[?,?,?],f32>, !torch.int, !torch.int, !torch.none, !torch.int -> !torch.vtensor<[?,?,?],f32>
  return %d : !torch.vtensor<[?,?,?],f32>
}

// CHECK-LABEL: @untyped_intermediates(
// CHECK: torch.aten.div.Scalar {{.*}} -> !torch.vtensor<[2,3],f32>
// CHECK: torch.aten.matmul {{.*}} -> !torch.vtensor<[2,5],f32>
// CHECK: torch.aten.argmax {{.*}} -> !torch.vtensor<[2,1],si64>
func.func @untyped_intermediates(%x: !torch.vtensor<[2,3],si32>, %w: !torch.vtensor<[3,5],f32>) -> !torch.vtensor {
  %int2 = torch.constant.int 2
  %int1 = torch.constant.int 1
  %true = torch.constant.bool true
  %y = torch.aten.div.Scalar %x, %int2 : !torch.vtensor<[2,3],si32>, !torch.int -> !torch.vtensor
  %z = torch.aten.matmul %y, %w : !torch.vtensor, !torch.vtensor<[3,5],f32> -> !torch.vtensor
  %best = torch.aten.argmax %z, %int1, %true : !torch.vtensor, !torch.int, !torch.bool -> !torch.vtensor
  return %best : !torch.vtensor
}

// CHECK-LABEL: @piece_of_a_split(
// CHECK: torch.aten.relu {{.*}} -> !torch.vtensor<[2,1],f32>
func.func @piece_of_a_split(%x: !torch.vtensor<[2,7],f32>) -> !torch.vtensor {
  %int3 = torch.constant.int 3
  %int1 = torch.constant.int 1
  %int-1 = torch.constant.int -1
  %pieces = torch.aten.chunk %x, %int3, %int1 : !torch.vtensor<[2,7],f32>, !torch.int, !torch.int -> !torch.list<vtensor>
  %last = torch.aten.__getitem__.t %pieces, %int-1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor
  %y = torch.aten.relu %last : !torch.vtensor -> !torch.vtensor
  return %y : !torch.vtensor
}

// CHECK-LABEL: @view_that_cannot_work_stays(
// CHECK: torch.aten.view {{.*}} -> !torch.vtensor<[?,?],f32>
func.func @view_that_cannot_work_stays(%x: !torch.vtensor<[2,7],f32>) -> !torch.vtensor<[?,?],f32> {
  %int3 = torch.constant.int 3
  %int-1 = torch.constant.int -1
  %list1 = torch.prim.ListConstruct %int3, %int-1 : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.view %x, %list1 : !torch.vtensor<[2,7],f32>, !torch.list<int> -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}
