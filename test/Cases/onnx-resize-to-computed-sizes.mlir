// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.nn.functional.interpolate(torch.ones(1, 3, 8, 8), size=(12, 20))
// Stock: <[1,3,12,20],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,3,12,20],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[1,3,8,8],f32>) -> !torch.vtensor<[?,?,?,?],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %none = torch.constant.none
  %0 = torch.operator "onnx.Shape"(%arg0) : (!torch.vtensor<[1,3,8,8],f32>) -> !torch.vtensor<[4],si64>
  %1 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[0]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2]> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>
  %3 = torch.operator "onnx.Slice"(%0, %1, %2) : (!torch.vtensor<[4],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64>
  %4 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[12, 20]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %5 = torch.operator "onnx.Concat"(%3, %4) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[4],si64>
  %6 = torch.operator "onnx.Resize"(%arg0, %none, %none, %5) {torch.onnx.mode = "nearest", torch.onnx.coordinate_transformation_mode = "asymmetric", torch.onnx.nearest_mode = "floor"} : (!torch.vtensor<[1,3,8,8],f32>, !torch.none, !torch.none, !torch.vtensor<[4],si64>) -> !torch.vtensor<[?,?,?,?],f32>
  return %6 : !torch.vtensor<[?,?,?,?],f32>
}
