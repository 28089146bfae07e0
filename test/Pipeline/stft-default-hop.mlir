// RUN: torch-mlir-static compile %s | FileCheck %s

// Without a hop length, stock's decomposition never ends.

// CHECK: torch.aten.stft.center %arg0, %int16, %int4,
func.func @main(%x: !torch.vtensor<[64],f32>) -> !torch.vtensor<[9,17],complex<f32>> {
  %int16 = torch.constant.int 16
  %none = torch.constant.none
  %true = torch.constant.bool true
  %false = torch.constant.bool false
  %reflect = torch.constant.str "reflect"
  %0 = torch.aten.stft.center %x, %int16, %none, %none, %none, %true, %reflect, %false, %none, %true, %none : !torch.vtensor<[64],f32>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.str, !torch.bool, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[9,17],complex<f32>>
  return %0 : !torch.vtensor<[9,17],complex<f32>>
}
