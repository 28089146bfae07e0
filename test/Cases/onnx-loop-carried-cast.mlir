// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// A static value cast to `?` to enter a loop is never refined (LSTM, signature pinned by hand).
// Stock: with --torch-onnx-to-torch-backend-pipeline, !torch.vtensor<[?,4],f32>, however often the stock passes are repeated

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,4],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[1,4],f32>) -> !torch.vtensor<[?,4],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %true = torch.constant.bool true
  %steps = torch.constant.int 6
  %init = torch.tensor_static_info_cast %x : !torch.vtensor<[1,4],f32> to !torch.vtensor<[?,4],f32>
  %y = torch.prim.Loop %steps, %true, init(%init) {
  ^bb0(%i: !torch.int, %h: !torch.vtensor<[?,4],f32>):
  %next = torch.aten.tanh %h : !torch.vtensor<[?,4],f32> -> !torch.vtensor<[?,4],f32>
  torch.prim.Loop.condition %true, iter(%next : !torch.vtensor<[?,4],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[?,4],f32>
  return %y : !torch.vtensor<[?,4],f32>
}
