// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(13 + (torch.tensor(13) * -1) % 8))
// Stock: <[8],f32> with --torch-lower-to-backend-contract; <[8],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[16],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,13],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %int-1 = torch.constant.int -1
  %int8 = torch.constant.int 8
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,13],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.mul.Scalar %1, %int-1 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %3 = torch.aten.remainder.Scalar %2, %int8 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %4 = torch.aten.add.Tensor %1, %3, %int1 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %5 = torch.aten.Int.Tensor %4 : !torch.vtensor<[],si64> -> !torch.int
  %6 = torch.prim.ListConstruct %5 : (!torch.int) -> !torch.list<int>
  %7 = torch.aten.ones %6, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %7 : !torch.vtensor<[?],f32>
}
