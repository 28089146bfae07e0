// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(int(13 + torch.div(6 - torch.tensor(13), 2, rounding_mode='trunc')))
// Stock: <[9],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[10],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[13],f32>) -> !torch.vtensor<[?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[13],f32>) -> !torch.vtensor<[1],si64>
  %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[6]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %2 = torch.operator "onnx.Sub"(%1, %0) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %3 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %4 = torch.operator "onnx.Div"(%2, %3) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %5 = torch.operator "onnx.Add"(%0, %4) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %6 = torch.operator "onnx.ConstantOfShape"(%5) {torch.onnx.value = dense<1.0> : tensor<1xf32>} : (!torch.vtensor<[1],si64>) -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
