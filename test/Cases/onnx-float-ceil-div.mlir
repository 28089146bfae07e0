// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// x[:ceil(len / 4)]: float division and ceil of constants do not fold (MobileViT).
// Stock: with --torch-onnx-to-torch-backend-pipeline, !torch.vtensor<[?],f32>; TOSA then rejects aten.item

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[2],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[?],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %zero = torch.vtensor.literal(dense<0> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %shape = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[6],f32>) -> !torch.vtensor<[1],si64>
  %four = torch.vtensor.literal(dense<4.0> : tensor<1xf32>) : !torch.vtensor<[1],f32>
  %f = torch.operator "onnx.Cast"(%shape) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[1],si64>) -> !torch.vtensor<[1],f32>
  %q = torch.operator "onnx.Div"(%f, %four) : (!torch.vtensor<[1],f32>, !torch.vtensor<[1],f32>) -> !torch.vtensor<[1],f32>
  %up = torch.operator "onnx.Ceil"(%q) : (!torch.vtensor<[1],f32>) -> !torch.vtensor<[1],f32>
  %n = torch.operator "onnx.Cast"(%up) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[1],f32>) -> !torch.vtensor<[1],si64>
  %y = torch.operator "onnx.Slice"(%x, %zero, %n, %zero) : (!torch.vtensor<[6],f32>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[?],f32>
  return %y : !torch.vtensor<[?],f32>
}
