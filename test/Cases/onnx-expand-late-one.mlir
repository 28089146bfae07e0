// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// onnx.Expand assumes at conversion time that a `?` dim is not 1; refinement later proves it is (BERT, batch 3).
// Stock: with --torch-onnx-to-torch-backend-pipeline, !torch.vtensor<[1,4],f32> behind a torch.runtime.assert of false: a WRONG static type

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[3,4],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[1,4],f32>) -> !torch.vtensor<[?,?],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %to = torch.vtensor.literal(dense<[3, 4]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %row = torch.operator "onnx.Relu"(%x) : (!torch.vtensor<[1,4],f32>) -> !torch.vtensor<[?,?],f32>
  %y = torch.operator "onnx.Expand"(%row, %to) : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}
