// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(torch.tensor([2, 3, 5])[[2, 0]].tolist())
// Stock: <[5,2],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[5,2],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[2,3,5],f32>) -> !torch.vtensor<[?,?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[2,3,5],f32>) -> !torch.vtensor<[3],si64>
  %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2, 0]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %2 = torch.operator "onnx.Gather"(%0, %1) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[3],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>
  %3 = torch.operator "onnx.ConstantOfShape"(%2) {torch.onnx.value = dense<1.0> : tensor<1xf32>} : (!torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32>
  return %3 : !torch.vtensor<[?,?],f32>
}
