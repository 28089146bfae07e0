// RUN: torch-mlir-static-opt %s --torch-static-pipeline='target=stablehlo input-shape=x:3,4' --mlir-print-ir-after-all 2>&1 | FileCheck %s

// The example of docs/contributing/ir-after-each-pass.md.

// CHECK: torch-static-resolve-onnx
// CHECK-NOT: onnx.Shape
// CHECK: "onnx.LeakyRelu"{{.*}} -> !torch.vtensor<[3,2,2],f32>
// CHECK: torch-static-convert-onnx
// CHECK: torch.aten.leaky_relu
// CHECK: torch-static-decompose
// CHECK: torch.aten.minimum
// CHECK: torch-static-validate
// CHECK: func.func @main(%arg0: tensor<3x4xf32>) -> tensor<3x2x2xf32>
func.func @main(%x: !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[?,?,?],f32>
    attributes {torch.onnx_meta.opset_version = 18 : si64} {
  %rows = torch.operator "onnx.Shape"(%x) {torch.onnx.end = 1 : si64} : (!torch.vtensor<[?,4],f32>) -> !torch.vtensor<[1],si64>
  %square = torch.operator "onnx.Constant"() {torch.onnx.value = dense<2> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %shape = torch.operator "onnx.Concat"(%rows, %square) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[3],si64>
  %y = torch.operator "onnx.Reshape"(%x, %shape) : (!torch.vtensor<[?,4],f32>, !torch.vtensor<[3],si64>) -> !torch.vtensor<[?,?,?],f32>
  %z = torch.operator "onnx.LeakyRelu"(%y) : (!torch.vtensor<[?,?,?],f32>) -> !torch.vtensor<[?,?,?],f32>
  %axis = torch.operator "onnx.Constant"() {torch.onnx.value = dense<0> : tensor<si64>} : () -> !torch.vtensor<[],si64>
  %sums = torch.operator "onnx.CumSum"(%z, %axis) : (!torch.vtensor<[?,?,?],f32>, !torch.vtensor<[],si64>) -> !torch.vtensor<[?,?,?],f32>
  return %sums : !torch.vtensor<[?,?,?],f32>
}
