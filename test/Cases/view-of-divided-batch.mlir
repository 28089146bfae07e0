// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(12, 30).view(12 // 3, 3, -1)
// Stock: <[4,3,30],f32> with --torch-lower-to-backend-contract; <[4,3,30],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[4,3,30],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[12,30],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %int0 = torch.constant.int 0
  %trunc = torch.constant.str "trunc"
  %int3 = torch.constant.int 3
  %int-1 = torch.constant.int -1
  %0 = torch.aten.size.int %arg0, %int0 : !torch.vtensor<[12,30],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.vtensor.literal(dense<3> : tensor<si64>) : !torch.vtensor<[],si64>
  %3 = torch.aten.div.Tensor_mode %1, %2, %trunc : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.str -> !torch.vtensor<[],si64>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],si64> -> !torch.int
  %5 = torch.prim.ListConstruct %4, %int3, %int-1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %6 = torch.aten.view %arg0, %5 : !torch.vtensor<[12,30],f32>, !torch.list<int> -> !torch.vtensor<[?,?,?],f32>
  return %6 : !torch.vtensor<[?,?,?],f32>
}
