// RUN: torch-mlir-static compile %s | FileCheck %s

// CHECK-LABEL: func.func @scatter_with_max(
// CHECK: torch.constant.str "amax"
// CHECK: torch.aten.scatter_reduce.two
func.func @scatter_with_max(
    %x: !torch.vtensor<[4],f32>,
    %at: !torch.vtensor<[2],si64>,
    %new: !torch.vtensor<[2],f32>)
    -> !torch.vtensor<[4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.ScatterElements"(%x, %at, %new)
      {torch.onnx.reduction = "max"}
      : (!torch.vtensor<[4],f32>, !torch.vtensor<[2],si64>, !torch.vtensor<[2],f32>)
      -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: func.func @reverse_sequence_stays_static(
// CHECK-NOT: ?
// CHECK: torch.aten.gather {{.*}} -> !torch.vtensor<[4,2],f32>
func.func @reverse_sequence_stays_static(
    %x: !torch.vtensor<[4,2],f32>,
    %lengths: !torch.vtensor<[2],si64>)
    -> !torch.vtensor<[4,2],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.ReverseSequence"(%x, %lengths)
      : (!torch.vtensor<[4,2],f32>, !torch.vtensor<[2],si64>)
      -> !torch.vtensor<[4,2],f32>
  return %y : !torch.vtensor<[4,2],f32>
}

// CHECK-LABEL: func.func @exclusive_sum_shifts(
// CHECK: torch.aten.constant_pad_nd
// CHECK: torch.aten.cumsum
// CHECK-NOT: torch.aten.sub
func.func @exclusive_sum_shifts(
    %x: !torch.vtensor<[4],f32>)
    -> !torch.vtensor<[4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %axis = torch.vtensor.literal(dense<0> : tensor<si64>) : !torch.vtensor<[],si64>
  %y = torch.operator "onnx.CumSum"(%x, %axis)
      {torch.onnx.exclusive = 1 : si64}
      : (!torch.vtensor<[4],f32>, !torch.vtensor<[],si64>)
      -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}
