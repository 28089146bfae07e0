// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Reshape's `size == 0` select folds only in the last canonicalize, after the last refinement (Swin).
// Stock: with --torch-onnx-to-torch-backend-pipeline, !torch.vtensor<[?,2,?],f32> from a view whose sizes are all constant

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[2,2,2],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[?,2,?],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %zero = torch.vtensor.literal(dense<0> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %shape = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[6],f32>) -> !torch.vtensor<[1],si64>
  %two = torch.vtensor.literal(dense<2> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %four = torch.vtensor.literal(dense<4> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %rem = torch.operator "onnx.Mod"(%shape, %four) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %pads = torch.operator "onnx.Concat"(%zero, %rem) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64>
  %p = torch.operator "onnx.Pad"(%x, %pads) : (!torch.vtensor<[6],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?],f32>
  %len = torch.operator "onnx.Shape"(%p) : (!torch.vtensor<[?],f32>) -> !torch.vtensor<[1],si64>
  %n = torch.operator "onnx.Div"(%len, %four) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %to = torch.operator "onnx.Concat"(%n, %two, %n) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[3],si64>
  %y = torch.operator "onnx.Reshape"(%p, %to) : (!torch.vtensor<[?],f32>, !torch.vtensor<[3],si64>) -> !torch.vtensor<[?,2,?],f32>
  return %y : !torch.vtensor<[?,2,?],f32>
}
