// RUN: torch-mlir-static compile %s | FileCheck %s

// A tuple becomes several results.

// CHECK: func.func @main({{.*}}) -> (!torch.vtensor<[2],f32>, !torch.vtensor<[2],f32>)
func.func @main(%arg0: !torch.vtensor<[2],f32>) -> !torch.tuple<vtensor<[2],f32>, vtensor<[2],f32>> {
  %0 = torch.prim.TupleConstruct %arg0, %arg0 : !torch.vtensor<[2],f32>, !torch.vtensor<[2],f32> -> !torch.tuple<vtensor<[2],f32>, vtensor<[2],f32>>
  return %0 : !torch.tuple<vtensor<[2],f32>, vtensor<[2],f32>>
}
