// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// view -> unflatten -> unsqueeze + cast is created during the last refinement and keeps its `?` (GPT-2).
// Stock: with --torch-onnx-to-torch-backend-pipeline, right result type, but an inner unsqueeze is [1,?] and all three back ends fail

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,8],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[1,8],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %zero = torch.vtensor.literal(dense<0> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %shape = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[6],f32>) -> !torch.vtensor<[1],si64>
  %four = torch.vtensor.literal(dense<4> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %rem = torch.operator "onnx.Mod"(%shape, %four) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %pads = torch.operator "onnx.Concat"(%zero, %rem) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64>
  %p = torch.operator "onnx.Pad"(%x, %pads) : (!torch.vtensor<[6],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?],f32>
  %to = torch.vtensor.literal(dense<[1, 8]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %y = torch.operator "onnx.Reshape"(%p, %to) : (!torch.vtensor<[?],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[1,8],f32>
  %z = torch.operator "onnx.Relu"(%y) : (!torch.vtensor<[1,8],f32>) -> !torch.vtensor<[1,8],f32>
  return %z : !torch.vtensor<[1,8],f32>
}
