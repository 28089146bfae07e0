// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// Oracle: torch.arange(torch.tensor(37), torch.tensor(37) + 6)
// Stock: <[?],si64> with --torch-onnx-to-torch-backend-pipeline
// Note: the start is unknown, the length is 6 for any start that does not overflow

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],si64>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%arg0: !torch.vtensor<[],si64>) -> !torch.vtensor<[?],si64> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<6> : tensor<si64>} : () -> !torch.vtensor<[],si64>
  %1 = torch.operator "onnx.Add"(%arg0, %0) : (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>) -> !torch.vtensor<[],si64>
  %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<1> : tensor<si64>} : () -> !torch.vtensor<[],si64>
  %3 = torch.operator "onnx.Range"(%arg0, %1, %2) : (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.vtensor<[],si64>) -> !torch.vtensor<[?],si64>
  return %3 : !torch.vtensor<[?],si64>
}
