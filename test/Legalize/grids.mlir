// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @nearest_is_one_gather(
// CHECK: aten.round
// CHECK: aten.embedding
// CHECK-NOT: aten.embedding
// CHECK: return
func.func @nearest_is_one_gather(%arg0: !torch.vtensor<[1,2,7,6],f32>, %arg1: !torch.vtensor<[1,3,3,2],f32>) -> !torch.vtensor<[1,2,3,3],f32> {
  %int1 = torch.constant.int 1
  %int0 = torch.constant.int 0
  %true = torch.constant.bool true
  %0 = torch.aten.grid_sampler %arg0, %arg1, %int1, %int0, %true : !torch.vtensor<[1,2,7,6],f32>, !torch.vtensor<[1,3,3,2],f32>, !torch.int, !torch.int, !torch.bool -> !torch.vtensor<[1,2,3,3],f32>
  return %0 : !torch.vtensor<[1,2,3,3],f32>
}
