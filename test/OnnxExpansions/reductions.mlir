// RUN: torch-mlir-static compile %s | FileCheck %s

// CHECK-LABEL: func.func @implicit_output_is_in_alphabetical_order(
// CHECK: torch.aten.bmm {{.*}} -> !torch.vtensor<[1,2,4],f32>
// CHECK: torch.aten.permute {{.*}} -> !torch.vtensor<[4,2],f32>
func.func @implicit_output_is_in_alphabetical_order(
    %a: !torch.vtensor<[2,3],f32>, %b: !torch.vtensor<[3,4],f32>) -> !torch.vtensor<[4,2],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.Einsum"(%a, %b) {torch.onnx.equation = "ca,ab"}
      : (!torch.vtensor<[2,3],f32>, !torch.vtensor<[3,4],f32>) -> !torch.vtensor<[4,2],f32>
  return %y : !torch.vtensor<[4,2],f32>
}
