// RUN: torch-mlir-static compile %s | FileCheck %s

// CHECK-LABEL: func.func @short_rnn_unrolls(
// CHECK-NOT: torch.prim.Loop
// CHECK-COUNT-2: torch.aten.tanh
// CHECK-NOT: torch.aten.tanh
// CHECK: torch.aten.cat
func.func @short_rnn_unrolls(
    %x: !torch.vtensor<[2,1,3],f32>,
    %wx: !torch.vtensor<[1,4,3],f32>,
    %wh: !torch.vtensor<[1,4,4],f32>)
    -> !torch.vtensor<[2,1,1,4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.RNN"(%x, %wx, %wh)
      {torch.onnx.hidden_size = 4 : si64}
      : (!torch.vtensor<[2,1,3],f32>, !torch.vtensor<[1,4,3],f32>, !torch.vtensor<[1,4,4],f32>)
      -> !torch.vtensor<[2,1,1,4],f32>
  return %y : !torch.vtensor<[2,1,1,4],f32>
}

// CHECK-LABEL: func.func @reverse_gru_starts_at_the_end(
// CHECK: %[[TWO:.*]] = torch.constant.int 2{{$}}
// CHECK: torch.aten.slice.Tensor %{{.*}}, %[[TWO]], {{.*}} : !torch.vtensor<[3,1,12],f32>
// CHECK: torch.aten.sigmoid
func.func @reverse_gru_starts_at_the_end(
    %x: !torch.vtensor<[3,1,3],f32>,
    %wx: !torch.vtensor<[1,12,3],f32>,
    %wh: !torch.vtensor<[1,12,4],f32>)
    -> !torch.vtensor<[3,1,1,4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.GRU"(%x, %wx, %wh)
      {torch.onnx.hidden_size = 4 : si64,
       torch.onnx.direction = "reverse"}
      : (!torch.vtensor<[3,1,3],f32>, !torch.vtensor<[1,12,3],f32>, !torch.vtensor<[1,12,4],f32>)
      -> !torch.vtensor<[3,1,1,4],f32>
  return %y : !torch.vtensor<[3,1,1,4],f32>
}

// CHECK-LABEL: func.func @long_lstm_stays_a_loop(
// CHECK: torch.prim.Loop
// CHECK-COUNT-3: torch.aten.sigmoid
// CHECK-NOT: torch.aten.sigmoid
// CHECK: torch.prim.Loop.condition
func.func @long_lstm_stays_a_loop(
    %x: !torch.vtensor<[500,1,3],f32>,
    %wx: !torch.vtensor<[1,16,3],f32>,
    %wh: !torch.vtensor<[1,16,4],f32>)
    -> !torch.vtensor<[500,1,1,4],f32>
    attributes {torch.onnx_meta.opset_version = 22 : si64} {
  %y = torch.operator "onnx.LSTM"(%x, %wx, %wh)
      {torch.onnx.hidden_size = 4 : si64}
      : (!torch.vtensor<[500,1,3],f32>, !torch.vtensor<[1,16,3],f32>, !torch.vtensor<[1,16,4],f32>)
      -> !torch.vtensor<[500,1,1,4],f32>
  return %y : !torch.vtensor<[500,1,1,4],f32>
}
