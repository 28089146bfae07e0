// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(2, int(torch.tensor(48) + torch.tensor(16)))
// Stock: <[2,64],f32> with --torch-lower-to-backend-contract; <[2,64],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[2,64],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[2,48],f32>) -> !torch.vtensor<[?,?],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[2,48],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.vtensor.literal(dense<16> : tensor<si64>) : !torch.vtensor<[],si64>
  %3 = torch.aten.add.Tensor %1, %2, %int1 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],si64> -> !torch.int
  %5 = torch.prim.ListConstruct %int2, %4 : (!torch.int, !torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?,?],f32>
  return %6 : !torch.vtensor<[?,?],f32>
}
