// RUN: torch-mlir-static-opt --torch-static-legalize=target=stablehlo %s | FileCheck %s

// CHECK-LABEL: @put_by_constants(
// CHECK-NOT: aten.index_put
// CHECK: aten.cat
// CHECK: return
func.func @put_by_constants(%arg0: !torch.vtensor<[4,2],f32>, %arg1: !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[4,2],f32> {
  %false = torch.constant.bool false
  %0 = torch.vtensor.literal(dense<[-1, 0]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %1 = torch.prim.ListConstruct %0 : (!torch.vtensor<[2],si64>) -> !torch.list<vtensor>
  %2 = torch.aten.index_put %arg0, %1, %arg1, %false : !torch.vtensor<[4,2],f32>, !torch.list<vtensor>, !torch.vtensor<[2,2],f32>, !torch.bool -> !torch.vtensor<[4,2],f32>
  return %2 : !torch.vtensor<[4,2],f32>
}

// CHECK-LABEL: @put_by_data(
// CHECK: aten.eq.Tensor
// CHECK: aten.max.dim
// CHECK: aten.index_select
// CHECK: return
func.func @put_by_data(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,6],f32>, %arg2: !torch.vtensor<[3],si64>) -> !torch.vtensor<[4,6],f32> {
  %false = torch.constant.bool false
  %int0 = torch.constant.int 0
  %int3 = torch.constant.int 3
  %int1 = torch.constant.int 1
  %0 = torch.aten.slice.Tensor %arg1, %int0, %int0, %int3, %int1 : !torch.vtensor<[4,6],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[3,6],f32>
  %1 = torch.prim.ListConstruct %arg2 : (!torch.vtensor<[3],si64>) -> !torch.list<optional<vtensor>>
  %2 = torch.aten.index_put %arg0, %1, %0, %false : !torch.vtensor<[4,6],f32>, !torch.list<optional<vtensor>>, !torch.vtensor<[3,6],f32>, !torch.bool -> !torch.vtensor<[4,6],f32>
  return %2 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @put_by_a_mask(
// CHECK: aten.where.self %arg2, %arg1, %arg0
// CHECK: return
func.func @put_by_a_mask(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[],f32>, %arg2: !torch.vtensor<[4,6],i1>) -> !torch.vtensor<[4,6],f32> {
  %false = torch.constant.bool false
  %0 = torch.prim.ListConstruct %arg2 : (!torch.vtensor<[4,6],i1>) -> !torch.list<optional<vtensor>>
  %1 = torch.aten.index_put %arg0, %0, %arg1, %false : !torch.vtensor<[4,6],f32>, !torch.list<optional<vtensor>>, !torch.vtensor<[],f32>, !torch.bool -> !torch.vtensor<[4,6],f32>
  return %1 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @a_large_put_stays_a_scatter(
// CHECK: aten.where.self
// CHECK: aten.index_put.hacked_twin
// CHECK: return
func.func @a_large_put_stays_a_scatter(%arg0: !torch.vtensor<[4096,2],f32>, %arg1: !torch.vtensor<[4096],si64>, %arg2: !torch.vtensor<[4096,2],f32>) -> !torch.vtensor<[4096,2],f32> {
  %false = torch.constant.bool false
  %0 = torch.prim.ListConstruct %arg1 : (!torch.vtensor<[4096],si64>) -> !torch.list<vtensor>
  %1 = torch.aten.index_put %arg0, %0, %arg2, %false : !torch.vtensor<[4096,2],f32>, !torch.list<vtensor>, !torch.vtensor<[4096,2],f32>, !torch.bool -> !torch.vtensor<[4096,2],f32>
  return %1 : !torch.vtensor<[4096,2],f32>
}

// CHECK-LABEL: @scatter_add(
// CHECK-NOT: aten.scatter
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @scatter_add(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,6],f32>, %arg2: !torch.vtensor<[3,3],si64>) -> !torch.vtensor<[4,6],f32> {
  %int1 = torch.constant.int 1
  %0 = torch.aten.scatter_add %arg0, %int1, %arg2, %arg1 : !torch.vtensor<[4,6],f32>, !torch.int, !torch.vtensor<[3,3],si64>, !torch.vtensor<[4,6],f32> -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @scatter_reduce(
// CHECK: aten.prod.dim_int
// CHECK: return
func.func @scatter_reduce(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[4,6],f32>, %arg2: !torch.vtensor<[3,3],si64>) -> !torch.vtensor<[4,6],f32> {
  %int1 = torch.constant.int 1
  %str = torch.constant.str "prod"
  %true = torch.constant.bool true
  %0 = torch.aten.scatter_reduce.two %arg0, %int1, %arg2, %arg1, %str, %true : !torch.vtensor<[4,6],f32>, !torch.int, !torch.vtensor<[3,3],si64>, !torch.vtensor<[4,6],f32>, !torch.str, !torch.bool -> !torch.vtensor<[4,6],f32>
  return %0 : !torch.vtensor<[4,6],f32>
}

// CHECK-LABEL: @slice_scatter(
// CHECK: prim.ListConstruct %{{.*}}, %arg1, %
// CHECK: aten.cat
// CHECK: return
func.func @slice_scatter(%arg0: !torch.vtensor<[6],f32>, %arg1: !torch.vtensor<[2],f32>) -> !torch.vtensor<[6],f32> {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int4 = torch.constant.int 4
  %int1 = torch.constant.int 1
  %0 = torch.aten.slice_scatter %arg0, %arg1, %int0, %int2, %int4, %int1 : !torch.vtensor<[6],f32>, !torch.vtensor<[2],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[6],f32>
  return %0 : !torch.vtensor<[6],f32>
}

// CHECK-LABEL: @diagonal_scatter(
// CHECK: aten.cat
// CHECK: aten.index_select
// CHECK: return
func.func @diagonal_scatter(%arg0: !torch.vtensor<[5,5],f32>, %arg1: !torch.vtensor<[5],f32>) -> !torch.vtensor<[5,5],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %0 = torch.aten.diagonal_scatter %arg0, %arg1, %int0, %int0, %int1 : !torch.vtensor<[5,5],f32>, !torch.vtensor<[5],f32>, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[5,5],f32>
  return %0 : !torch.vtensor<[5,5],f32>
}

// CHECK-LABEL: @col2im(
// CHECK-NOT: aten.index_put
// CHECK: aten.constant_pad_nd
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @col2im(%arg0: !torch.vtensor<[1,4,49],f32>) -> !torch.vtensor<[1,1,8,8],f32> {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int8 = torch.constant.int 8
  %0 = torch.prim.ListConstruct %int8, %int8 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !torch.list<int>
  %4 = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %5 = torch.aten.col2im %arg0, %0, %1, %2, %3, %4 : !torch.vtensor<[1,4,49],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.list<int> -> !torch.vtensor<[1,1,8,8],f32>
  return %5 : !torch.vtensor<[1,1,8,8],f32>
}

// CHECK-LABEL: @max_unpool(
// CHECK-NOT: aten.max_unpool
// CHECK: aten.index_select
// CHECK: return
func.func @max_unpool(%arg0: !torch.vtensor<[1,1,2,2],f32>, %arg1: !torch.vtensor<[1,1,2,2],si64>) -> !torch.vtensor<[1,1,4,4],f32> {
  %int4 = torch.constant.int 4
  %0 = torch.prim.ListConstruct %int4, %int4 : (!torch.int, !torch.int) -> !torch.list<int>
  %1 = torch.aten.max_unpool2d %arg0, %arg1, %0 : !torch.vtensor<[1,1,2,2],f32>, !torch.vtensor<[1,1,2,2],si64>, !torch.list<int> -> !torch.vtensor<[1,1,4,4],f32>
  return %1 : !torch.vtensor<[1,1,4,4],f32>
}

// CHECK-LABEL: @embedding_bag(
// CHECK-NOT: aten.embedding_bag
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @embedding_bag(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[3,3],si64>) -> !torch.vtensor<[3,6],f32> {
  %none = torch.constant.none
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %int-1 = torch.constant.int -1
  %0 = torch.vtensor.literal(dense<[0, 3, 6]> : tensor<3xsi64>) : !torch.vtensor<[3],si64>
  %1 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %2 = torch.aten.view %arg1, %1 : !torch.vtensor<[3,3],si64>, !torch.list<int> -> !torch.vtensor<[9],si64>
  %result0, %result1, %result2, %result3 = torch.aten.embedding_bag.padding_idx %arg0, %2, %0, %false, %int1, %false, %none, %false, %none : !torch.vtensor<[4,6],f32>, !torch.vtensor<[9],si64>, !torch.vtensor<[3],si64>, !torch.bool, !torch.int, !torch.bool, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[3,6],f32>, !torch.vtensor<[9],si64>, !torch.vtensor<[3],si64>, !torch.vtensor<[3],si64>
  return %result0 : !torch.vtensor<[3,6],f32>
}
