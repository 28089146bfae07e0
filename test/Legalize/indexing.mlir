// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s
// RUN: torch-mlir-static-opt --torch-static-legalize=target=stablehlo %s | FileCheck --check-prefix=STABLEHLO %s

// CHECK-LABEL: @two_indices_become_one(
// CHECK: aten.where.self
// CHECK: aten.embedding {{.*}} !torch.vtensor<[24,1],f32>
// CHECK: return
func.func @two_indices_become_one(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[3],si64>, %arg2: !torch.vtensor<[3],si64>) -> !torch.vtensor<[3],f32> {
  %0 = torch.prim.ListConstruct %arg1, %arg2 : (!torch.vtensor<[3],si64>, !torch.vtensor<[3],si64>) -> !torch.list<optional<vtensor>>
  %1 = torch.aten.index.Tensor %arg0, %0 : !torch.vtensor<[4,6],f32>, !torch.list<optional<vtensor>> -> !torch.vtensor<[3],f32>
  return %1 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @a_constant_run_becomes_a_slice(
// CHECK: aten.slice.Tensor %arg0, %int0, %int2, %int5
// CHECK: return
func.func @a_constant_run_becomes_a_slice(%arg0: !torch.vtensor<[6],f32>) -> !torch.vtensor<[3],f32> {
  %int0 = torch.constant.int 0
  %0 = torch.vtensor.literal(dense<[2, 3, 4]> : tensor<3xsi64>) : !torch.vtensor<[3],si64>
  %1 = torch.aten.index_select %arg0, %int0, %0 : !torch.vtensor<[6],f32>, !torch.int, !torch.vtensor<[3],si64> -> !torch.vtensor<[3],f32>
  return %1 : !torch.vtensor<[3],f32>
}

// CHECK-LABEL: @constant_mask(
// CHECK-NOT: aten.masked_select
// CHECK: return
func.func @constant_mask(%arg0: !torch.vtensor<[4],f32>) -> !torch.vtensor<[2],f32> {
  %0 = torch.vtensor.literal(dense<[false, true, true, false]> : tensor<4xi1>) : !torch.vtensor<[4],i1>
  %1 = torch.aten.masked_select %arg0, %0 : !torch.vtensor<[4],f32>, !torch.vtensor<[4],i1> -> !torch.vtensor<[2],f32>
  return %1 : !torch.vtensor<[2],f32>
}

// CHECK-LABEL: @gather(
// CHECK-NOT: aten.gather
// CHECK: aten.embedding
// CHECK: return
func.func @gather(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[3,3],si64>) -> !torch.vtensor<[3,3],f32> {
  %int1 = torch.constant.int 1
  %false = torch.constant.bool false
  %0 = torch.aten.gather %arg0, %int1, %arg1, %false : !torch.vtensor<[4,6],f32>, !torch.int, !torch.vtensor<[3,3],si64>, !torch.bool -> !torch.vtensor<[3,3],f32>
  return %0 : !torch.vtensor<[3,3],f32>
}

// CHECK-LABEL: @repeats_with_a_known_total(
// CHECK: aten.cumsum
// CHECK: aten.ge.Tensor
// CHECK: aten.sum.dim_IntList
// CHECK: return
func.func @repeats_with_a_known_total(%arg0: !torch.vtensor<[3],si64>) -> !torch.vtensor<[5],si64> {
  %int5 = torch.constant.int 5
  %0 = torch.aten.repeat_interleave.Tensor %arg0, %int5 : !torch.vtensor<[3],si64>, !torch.int -> !torch.vtensor<[5],si64>
  return %0 : !torch.vtensor<[5],si64>
}

// STABLEHLO-LABEL: @index_of_rank_0(
// STABLEHLO: aten.index_select {{.*}} !torch.vtensor<[1],si64>
// STABLEHLO: return
func.func @index_of_rank_0(%arg0: !torch.vtensor<[4,6],f32>, %arg1: !torch.vtensor<[],si64>) -> !torch.vtensor<[1,6],f32> {
  %int0 = torch.constant.int 0
  %0 = torch.aten.index_select %arg0, %int0, %arg1 : !torch.vtensor<[4,6],f32>, !torch.int, !torch.vtensor<[],si64> -> !torch.vtensor<[1,6],f32>
  return %0 : !torch.vtensor<[1,6],f32>
}
