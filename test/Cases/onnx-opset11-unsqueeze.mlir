// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Not a shape bug: Unsqueeze only converts from opset 13 on (Xenova/all-MiniLM-L6-v2).
// Stock: with --torch-onnx-to-torch-backend-pipeline, error: failed to legalize onnx.Unsqueeze

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,6],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[1,6],f32>
    attributes {torch.onnx_meta.opset_version = 11 : si64} {
  %y = torch.operator "onnx.Unsqueeze"(%x) {torch.onnx.axes = [0 : si64]} : (!torch.vtensor<[6],f32>) -> !torch.vtensor<[1,6],f32>
  return %y : !torch.vtensor<[1,6],f32>
}
