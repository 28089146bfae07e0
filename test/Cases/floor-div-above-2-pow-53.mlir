// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.div(torch.tensor(2**62 + 3), 2**53 + 1, rounding_mode='floor')))
// Stock: <[512],f32> with --torch-lower-to-backend-contract; <[512],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[511],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %int9007199254740993 = torch.constant.int 9007199254740993
  %floor = torch.constant.str "floor"
  %none = torch.constant.none
  %0 = torch.vtensor.literal(dense<4611686018427387907> : tensor<si64>) : !torch.vtensor<[],si64>
  %1 = torch.aten.div.Scalar_mode %0, %int9007199254740993, %floor : !torch.vtensor<[],si64>, !torch.int, !torch.str -> !torch.vtensor<[],si64>
  %2 = torch.aten.Int.Tensor %1 : !torch.vtensor<[],si64> -> !torch.int
  %3 = torch.prim.ListConstruct %2 : (!torch.int) -> !torch.list<int>
  %4 = torch.aten.ones %3, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %4 : !torch.vtensor<[?],f32>
}
