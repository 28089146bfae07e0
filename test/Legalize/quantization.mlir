// RUN: torch-mlir-static-opt --torch-static-legalize=target=tosa %s | FileCheck %s

// CHECK-LABEL: @bytes_stay_unsigned(
// CHECK: dense<255>
// CHECK: aten.bitwise_and.Tensor
// CHECK: aten.sub.Tensor
// CHECK: aten.mul.Tensor
// CHECK-NOT: dequantize
func.func @bytes_stay_unsigned(%x: !torch.vtensor<[4],ui8>) -> !torch.vtensor<[4],f32> {
  %scale = torch.constant.float 2.5e-02
  %int160 = torch.constant.int 160
  %int0 = torch.constant.int 0
  %int255 = torch.constant.int 255
  %none = torch.constant.none
  %0 = torch.quantized_decomposed.dequantize_per_tensor %x, %scale, %int160, %int0, %int255, %int0, %none : !torch.vtensor<[4],ui8>, !torch.float, !torch.int, !torch.int, !torch.int, !torch.int, !torch.none -> !torch.vtensor<[4],f32>
  return %0 : !torch.vtensor<[4],f32>
}
