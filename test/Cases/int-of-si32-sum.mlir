// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.add(torch.tensor(8, dtype=torch.int32), torch.tensor(3, dtype=torch.int32), alpha=2)))
// Stock: <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[14],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.vtensor.literal(dense<8> : tensor<si32>) : !torch.vtensor<[],si32>
  %1 = torch.vtensor.literal(dense<3> : tensor<si32>) : !torch.vtensor<[],si32>
  %2 = torch.aten.add.Tensor %0, %1, %int2 : !torch.vtensor<[],si32>, !torch.vtensor<[],si32>, !torch.int -> !torch.vtensor<[],si32>
  %3 = torch.aten.Int.Tensor %2 : !torch.vtensor<[],si32> -> !torch.int
  %4 = torch.prim.ListConstruct %3 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.ones %4, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %5 : !torch.vtensor<[?],f32>
}
