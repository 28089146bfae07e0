// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(5).expand(1, 5)
// Stock: <[1,5],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,5],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main() -> !torch.vtensor<[?,5],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>} : () -> !torch.vtensor<[5],f32>
  %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[1, 1]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %2 = torch.operator "onnx.Expand"(%0, %1) : (!torch.vtensor<[5],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,5],f32>
  return %2 : !torch.vtensor<[?,5],f32>
}
