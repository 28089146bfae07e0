// RUN: torch-mlir-static compile %s | FileCheck %s

// CHECK-LABEL: func.func @plain_pool_stays_a_pool(
// CHECK: torch.aten.avg_pool2d
func.func @plain_pool_stays_a_pool(
    %x: !torch.vtensor<[1,1,4,4],f32>)
    -> !torch.vtensor<[1,1,3,3],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.AveragePool"(%x)
      {torch.onnx.kernel_shape = [2 : si64, 2 : si64]}
      : (!torch.vtensor<[1,1,4,4],f32>)
      -> !torch.vtensor<[1,1,3,3],f32>
  return %y : !torch.vtensor<[1,1,3,3],f32>
}

// CHECK-LABEL: func.func @uneven_pads_become_weights(
// CHECK-NOT: avg_pool
// CHECK: torch.aten.sum.dim_IntList
func.func @uneven_pads_become_weights(
    %x: !torch.vtensor<[1,1,4],f32>)
    -> !torch.vtensor<[1,1,4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.AveragePool"(%x)
      {torch.onnx.kernel_shape = [2 : si64],
       torch.onnx.pads = [0 : si64, 1 : si64]}
      : (!torch.vtensor<[1,1,4],f32>)
      -> !torch.vtensor<[1,1,4],f32>
  return %y : !torch.vtensor<[1,1,4],f32>
}

// CHECK-LABEL: func.func @same_padding_crops_a_transposed_convolution(
// CHECK: torch.aten.convolution {{.*}} -> !torch.vtensor<[1,1,9],f32>
// CHECK: torch.aten.slice.Tensor {{.*}} -> !torch.vtensor<[1,1,8],f32>
func.func @same_padding_crops_a_transposed_convolution(
    %x: !torch.vtensor<[1,1,4],f32>,
    %k: !torch.vtensor<[1,1,3],f32>)
    -> !torch.vtensor<[1,1,8],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.ConvTranspose"(%x, %k)
      {torch.onnx.auto_pad = "SAME_UPPER",
       torch.onnx.strides = [2 : si64]}
      : (!torch.vtensor<[1,1,4],f32>, !torch.vtensor<[1,1,3],f32>)
      -> !torch.vtensor<[1,1,8],f32>
  return %y : !torch.vtensor<[1,1,8],f32>
}

// CHECK-LABEL: func.func @cubic_grid_sample_gathers_16_taps(
// CHECK: torch.aten.index_select {{.*}} -> !torch.vtensor<[16,2],f32>
func.func @cubic_grid_sample_gathers_16_taps(
    %x: !torch.vtensor<[1,2,4,4],f32>,
    %grid: !torch.vtensor<[1,1,1,2],f32>)
    -> !torch.vtensor<[1,2,1,1],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.GridSample"(%x, %grid)
      {torch.onnx.mode = "cubic"}
      : (!torch.vtensor<[1,2,4,4],f32>, !torch.vtensor<[1,1,1,2],f32>)
      -> !torch.vtensor<[1,2,1,1],f32>
  return %y : !torch.vtensor<[1,2,1,1],f32>
}

// CHECK-LABEL: func.func @dft_is_a_matrix_product(
// CHECK: torch.aten.mm {{.*}}, !torch.vtensor<[8,10],f32> ->
func.func @dft_is_a_matrix_product(
    %x: !torch.vtensor<[2,8,1],f32>)
    -> !torch.vtensor<[2,5,2],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.DFT"(%x)
      {torch.onnx.onesided = 1 : si64}
      : (!torch.vtensor<[2,8,1],f32>)
      -> !torch.vtensor<[2,5,2],f32>
  return %y : !torch.vtensor<[2,5,2],f32>
}
