// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(1, 20).expand(3, 20)
// Stock: <[3,20],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[3,20],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[1,20],f32>) -> !torch.vtensor<[?,?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[3, 20]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[-1]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %2 = torch.operator "onnx.Reshape"(%0, %1) : (!torch.vtensor<[2],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64>
  %3 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[-1, -1]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %4 = torch.operator "onnx.Equal"(%2, %3) : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2],i1>
  %5 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[1, 1]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %6 = torch.operator "onnx.Where"(%4, %5, %2) : (!torch.vtensor<[2],i1>, !torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>
  %7 = torch.operator "onnx.Expand"(%arg0, %6) : (!torch.vtensor<[1,20],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32>
  return %7 : !torch.vtensor<[?,?],f32>
}
