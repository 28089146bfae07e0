// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(int(13 + (-torch.tensor(13)) % 8))
// Stock: <[8],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[16],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[13],f32>) -> !torch.vtensor<[?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[13],f32>) -> !torch.vtensor<[1],si64>
  %1 = torch.operator "onnx.Neg"(%0) : (!torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[8]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %3 = torch.operator "onnx.Mod"(%1, %2) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %4 = torch.operator "onnx.Add"(%0, %3) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %5 = torch.operator "onnx.ConstantOfShape"(%4) {torch.onnx.value = dense<1.0> : tensor<1xf32>} : (!torch.vtensor<[1],si64>) -> !torch.vtensor<[?],f32>
  return %5 : !torch.vtensor<[?],f32>
}
