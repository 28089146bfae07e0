// RUN: torch-mlir-static-opt %s --convert-torch-onnx-to-torch --canonicalize | FileCheck %s

// torch-mlir's conversion reads constant operands by forms that eager refuses. They fold all the same.

// CHECK-LABEL: @slice(
// CHECK-NOT: torch.aten.item
// CHECK: torch.aten.slice.Tensor %arg0, %int0, %int1, %int3, %int1
// CHECK-NEXT: torch.aten.slice.Tensor %{{.*}}, %int1, %int2, %int5, %int1
func.func @slice(%x: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[2,3],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %s = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[1, 2]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %e = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[3, 5]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %y = torch.operator "onnx.Slice"(%x, %s, %e) : (!torch.vtensor<[4,6],f32>, !torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2,3],f32>
  return %y : !torch.vtensor<[2,3],f32>
}

// CHECK-LABEL: @tile(
// CHECK-NOT: torch.aten.item
// CHECK: torch.prim.ListConstruct %int2, %int3 :
func.func @tile(%x: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[8,18],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %r = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2, 3]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %y = torch.operator "onnx.Tile"(%x, %r) : (!torch.vtensor<[4,6],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[8,18],f32>
  return %y : !torch.vtensor<[8,18],f32>
}
