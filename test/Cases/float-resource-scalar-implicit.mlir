// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor(6.0).item()))
// Stock: --canonicalize folds the size to an arbitrary number (0 and 24 seen); <[0],f32> with --torch-lower-to-backend-contract; <[0],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %none = torch.constant.none
  %0 = torch.vtensor.literal(dense_resource<blob> : tensor<f32>) : !torch.vtensor<[],f32>
  %1 = torch.aten.FloatImplicit %0 : !torch.vtensor<[],f32> -> !torch.float
  %2 = torch.aten.Int.float %1 : !torch.float -> !torch.int
  %3 = torch.prim.ListConstruct %2 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.ones %3, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %4 : !torch.vtensor<[?],f32>
}
{-# dialect_resources: { builtin: { blob: "0x080000000000C040" } } #-}
