// RUN: torch-mlir-static compile %s | FileCheck %s

// CHECK-LABEL: func.func @quantize_rounds_and_saturates(
// CHECK: torch.aten.div.Tensor
// CHECK: torch.aten.round
// CHECK: torch.aten.clamp
// CHECK: torch.aten.to.dtype {{.*}} -> !torch.vtensor<[2,3],si8>
func.func @quantize_rounds_and_saturates(
    %x: !torch.vtensor<[2,3],f32>,
    %scale: !torch.vtensor<[3],f32>,
    %zero: !torch.vtensor<[3],si8>)
    -> !torch.vtensor<[2,3],si8>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.QuantizeLinear"(%x, %scale, %zero)
      : (!torch.vtensor<[2,3],f32>, !torch.vtensor<[3],f32>, !torch.vtensor<[3],si8>)
      -> !torch.vtensor<[2,3],si8>
  return %y : !torch.vtensor<[2,3],si8>
}

// CHECK-LABEL: func.func @dequantize_takes_run_time_parameters(
// CHECK-NOT: qint
// CHECK: torch.aten.sub.Tensor {{.*}} -> !torch.vtensor<[2,3],si32>
// CHECK: torch.aten.mul.Tensor {{.*}} -> !torch.vtensor<[2,3],f32>
func.func @dequantize_takes_run_time_parameters(
    %x: !torch.vtensor<[2,3],ui8>,
    %scale: !torch.vtensor<[],f32>,
    %zero: !torch.vtensor<[],ui8>)
    -> !torch.vtensor<[2,3],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.DequantizeLinear"(%x, %scale, %zero)
      : (!torch.vtensor<[2,3],ui8>, !torch.vtensor<[],f32>, !torch.vtensor<[],ui8>)
      -> !torch.vtensor<[2,3],f32>
  return %y : !torch.vtensor<[2,3],f32>
}

// CHECK-LABEL: func.func @matmul_integer_sums_in_32_bits(
// CHECK: torch.aten.mm {{.*}} -> !torch.vtensor<[2,4],si32>
func.func @matmul_integer_sums_in_32_bits(
    %a: !torch.vtensor<[2,3],ui8>,
    %b: !torch.vtensor<[3,4],si8>)
    -> !torch.vtensor<[2,4],si32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.MatMulInteger"(%a, %b)
      : (!torch.vtensor<[2,3],ui8>, !torch.vtensor<[3,4],si8>)
      -> !torch.vtensor<[2,4],si32>
  return %y : !torch.vtensor<[2,4],si32>
}

// CHECK-LABEL: func.func @deep_conv_integer_splits_to_stay_exact(
// CHECK-COUNT-2: torch.aten.convolution
// CHECK-NOT: torch.aten.convolution
// CHECK: return
func.func @deep_conv_integer_splits_to_stay_exact(
    %x: !torch.vtensor<[1,64,3,3],ui8>,
    %k: !torch.vtensor<[2,64,3,3],ui8>)
    -> !torch.vtensor<[1,2,1,1],si32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.ConvInteger"(%x, %k)
      : (!torch.vtensor<[1,64,3,3],ui8>, !torch.vtensor<[2,64,3,3],ui8>)
      -> !torch.vtensor<[1,2,1,1],si32>
  return %y : !torch.vtensor<[1,2,1,1],si32>
}
