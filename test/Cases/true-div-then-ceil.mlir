// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.ceil(torch.tensor(30) / torch.tensor(7))))
// Stock: <[?],f32> with --torch-lower-to-backend-contract; <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[5],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,30],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,30],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.vtensor.literal(dense<7> : tensor<si64>) : !torch.vtensor<[],si64>
  %3 = torch.aten.div.Tensor %1, %2 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64> -> !torch.vtensor<[],f32>
  %4 = torch.aten.ceil %3 : !torch.vtensor<[],f32> -> !torch.vtensor<[],f32>
  %5 = torch.aten.Int.Tensor %4 : !torch.vtensor<[],f32> -> !torch.int
  %6 = torch.prim.ListConstruct %5 : (!torch.int) -> !torch.list<int>
  %7 = torch.aten.ones %6, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %7 : !torch.vtensor<[?],f32>
}
