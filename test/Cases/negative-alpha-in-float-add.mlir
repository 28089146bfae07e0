// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.add(torch.tensor(10.0), torch.tensor(2.0), alpha=-3).item()))
// Stock: --canonicalize folds the size to -9223372036854775808; <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[4],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %int-3 = torch.constant.int -3
  %none = torch.constant.none
  %0 = torch.vtensor.literal(dense<10.0> : tensor<f32>) : !torch.vtensor<[],f32>
  %1 = torch.vtensor.literal(dense<2.0> : tensor<f32>) : !torch.vtensor<[],f32>
  %2 = torch.aten.add.Tensor %0, %1, %int-3 : !torch.vtensor<[],f32>, !torch.vtensor<[],f32>, !torch.int -> !torch.vtensor<[],f32>
  %3 = torch.aten.item %2 : !torch.vtensor<[],f32> -> !torch.float
  %4 = torch.aten.Int.float %3 : !torch.float -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
