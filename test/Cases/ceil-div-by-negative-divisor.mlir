// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.div(torch.tensor(10), torch.tensor(-4), rounding_mode='floor') * -1))
// Stock: <[0],f32> with --torch-lower-to-backend-contract; <[0],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[3],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,10],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %floor = torch.constant.str "floor"
  %int-1 = torch.constant.int -1
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,10],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.vtensor.literal(dense<-4> : tensor<si64>) : !torch.vtensor<[],si64>
  %3 = torch.aten.div.Tensor_mode %1, %2, %floor : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.str -> !torch.vtensor<[],si64>
  %4 = torch.aten.mul.Scalar %3, %int-1 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %5 = torch.aten.Int.Tensor %4 : !torch.vtensor<[],si64> -> !torch.int
  %6 = torch.prim.ListConstruct %5 : (!torch.int) -> !torch.list<int>
  %7 = torch.aten.ones %6, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %7 : !torch.vtensor<[?],f32>
}
