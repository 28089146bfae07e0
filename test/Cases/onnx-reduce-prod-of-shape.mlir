// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.ones(int(torch.tensor([2, 3, 5]).prod()))
// Stock: <[?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[30],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[2,3,5],f32>) -> !torch.vtensor<[?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[2,3,5],f32>) -> !torch.vtensor<[3],si64>
  %1 = torch.operator "onnx.ReduceProd"(%0) {torch.onnx.keepdims = 1 : si64} : (!torch.vtensor<[3],si64>) -> !torch.vtensor<[1],si64>
  %2 = torch.operator "onnx.ConstantOfShape"(%1) {torch.onnx.value = dense<1.0> : tensor<1xf32>} : (!torch.vtensor<[1],si64>) -> !torch.vtensor<[?],f32>
  return %2 : !torch.vtensor<[?],f32>
}
