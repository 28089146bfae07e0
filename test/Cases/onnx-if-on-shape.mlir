// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// x.squeeze(0) as the legacy exporter writes it: a constant If whose branches differ in rank.
// Stock: with --torch-onnx-to-torch-backend-pipeline, error: failed to legalize onnx.If

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[1,6],f32>) -> !torch.vtensor<[?],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %zero = torch.vtensor.literal(dense<0> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %one = torch.vtensor.literal(dense<1> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %shape = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[1,6],f32>) -> !torch.vtensor<[2],si64>
  %n = torch.operator "onnx.Gather"(%shape, %zero) : (!torch.vtensor<[2],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],si64>
  %c = torch.operator "onnx.Equal"(%n, %one) : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1],i1>
  %y = torch.operator "onnx.If"(%c) : (!torch.vtensor<[1],i1>) -> !torch.vtensor<[?],f32> {
  torch.operator_terminator %x : !torch.vtensor<[1,6],f32>
  }, {
  %s = torch.operator "onnx.Squeeze"(%x, %zero) : (!torch.vtensor<[1,6],f32>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[6],f32>
  torch.operator_terminator %s : !torch.vtensor<[6],f32>
  }
  return %y : !torch.vtensor<[?],f32>
}
