// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(float(torch.tensor(10)) * 1.5))
// Stock: <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[15],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,10],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %float1.5 = torch.constant.float 1.5
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,10],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.Float.Tensor %1 : !torch.vtensor<[],si64> -> !torch.float
  %3 = torch.aten.mul.float %2, %float1.5 : !torch.float, !torch.float -> !torch.float
  %4 = torch.aten.Int.float %3 : !torch.float -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
