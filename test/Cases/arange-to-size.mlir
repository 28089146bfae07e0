// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.arange(2, 9)
// Stock: <[7],si64> with --torch-lower-to-backend-contract; <[7],si64> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[7],si64>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,9],f32>) -> !torch.vtensor<[?],si64> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,9],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.ScalarImplicit %1 : !torch.vtensor<[],si64> -> !torch.number
  %3 = torch.aten.arange.start %int2, %2, %none, %none, %none, %none : !torch.int, !torch.number, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],si64>
  return %3 : !torch.vtensor<[?],si64>
}
