// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s

// `--canonicalize` leaves ONNX operators alone. The empty resource is as stock's importer writes it.

// CHECK-LABEL: @keeps_onnx_operators
// CHECK: %[[SHAPE:.*]] = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<empty>
// CHECK: %[[Y:.*]] = torch.operator "onnx.Reshape"(%arg0, %[[SHAPE]])
// CHECK: return %[[Y]]
func.func @keeps_onnx_operators(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %shape = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<empty> : tensor<0xsi64>} : () -> !torch.vtensor<[0],si64>
  %y = torch.operator "onnx.Reshape"(%x, %shape) : (!torch.vtensor<[?],f32>, !torch.vtensor<[0],si64>) -> !torch.vtensor<[],f32>
  return %y : !torch.vtensor<[],f32>
}

{-# dialect_resources: { builtin: { empty: "0x08000000" } } #-}
