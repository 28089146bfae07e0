// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(4, 7)
// Stock: <[4,7],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[4,7],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[4,32],f32>) -> !torch.vtensor<[?,?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[4,32],f32>) -> !torch.vtensor<[2],si64>
  %1 = torch.operator "onnx.Cast"(%0) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[2],si64>) -> !torch.vtensor<[2],f32>
  %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[0]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %3 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[1]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %4 = torch.operator "onnx.Slice"(%1, %2, %3) : (!torch.vtensor<[2],f32>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],f32>
  %5 = torch.operator "onnx.Cast"(%4) {torch.onnx.to = 6 : si64} : (!torch.vtensor<[1],f32>) -> !torch.vtensor<[1],si32>
  %6 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[7]> : tensor<1xsi32>} : () -> !torch.vtensor<[1],si32>
  %7 = torch.operator "onnx.Concat"(%5, %6) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si32>, !torch.vtensor<[1],si32>) -> !torch.vtensor<[2],si32>
  %8 = torch.operator "onnx.Cast"(%7) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[2],si32>) -> !torch.vtensor<[2],si64>
  %9 = torch.operator "onnx.ConstantOfShape"(%8) {torch.onnx.value = dense<1.0> : tensor<1xf32>} : (!torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32>
  return %9 : !torch.vtensor<[?,?],f32>
}
