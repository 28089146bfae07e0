// RUN: torch-mlir-static-opt --canonicalize %s | tee %t | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize %t | diff %t -

// Reads of a list or a tuple that is built in plain sight.

// CHECK-LABEL: @last_of_a_tuple(
// CHECK-NEXT: return %arg1
func.func @last_of_a_tuple(%a: !torch.int, %b: !torch.float) -> !torch.float {
  %int-1 = torch.constant.int -1
  %pair = torch.prim.TupleConstruct %a, %b : !torch.int, !torch.float -> !torch.tuple<int,float>
  %last = torch.prim.TupleIndex %pair, %int-1 : !torch.tuple<int,float>, !torch.int -> !torch.float
  return %last : !torch.float
}

// CHECK-LABEL: @slice_of_refined_tensors(
// CHECK: torch.aten.cat {{.*}} -> !torch.vtensor<[5],f32>
func.func @slice_of_refined_tensors(%a: !torch.vtensor<[2],f32>, %b: !torch.vtensor<[3],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int1 = torch.constant.int 1
  %x = torch.aten.relu %a : !torch.vtensor<[2],f32> -> !torch.vtensor
  %y = torch.aten.relu %b : !torch.vtensor<[3],f32> -> !torch.vtensor
  %all = torch.prim.ListConstruct %x, %y, %x : (!torch.vtensor, !torch.vtensor, !torch.vtensor) -> !torch.list<vtensor>
  %some = torch.aten.slice.t %all, %int0, %int2, %int1 : !torch.list<vtensor>, !torch.int, !torch.int, !torch.int -> !torch.list<vtensor>
  %joined = torch.aten.cat %some, %int0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor
  return %joined : !torch.vtensor
}

// CHECK-LABEL: @element_of_a_list_of_optionals(
// CHECK-NEXT: torch.derefine %arg0
func.func @element_of_a_list_of_optionals(%a: !torch.int) -> !torch.optional<int> {
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %all = torch.prim.ListConstruct %a, %none : (!torch.int, !torch.none) -> !torch.list<optional<int>>
  %first = torch.aten.__getitem__.t %all, %int0 : !torch.list<optional<int>>, !torch.int -> !torch.optional<int>
  return %first : !torch.optional<int>
}

// CHECK-LABEL: @index_out_of_range_stays(
// CHECK: torch.aten.__getitem__.t
func.func @index_out_of_range_stays(%a: !torch.int) -> !torch.int {
  %int1 = torch.constant.int 1
  %all = torch.prim.ListConstruct %a : (!torch.int) -> !torch.list<int>
  %second = torch.aten.__getitem__.t %all, %int1 : !torch.list<int>, !torch.int -> !torch.int
  return %second : !torch.int
}
