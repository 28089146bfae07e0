// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// A buffer as the FX importer writes it: slices of a dense_resource do not fold.
// Stock: with --torch-onnx-to-torch-backend-pipeline, !torch.vtensor<[?],f32>; TOSA then rejects aten.item

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[4],f32>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[?],f32>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %i0 = torch.constant.int 0
  %i1 = torch.constant.int 1
  %i2 = torch.constant.int 2
  %sizes = torch.vtensor.literal(dense_resource<sizes> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %second = torch.aten.slice.Tensor %sizes, %i0, %i1, %i2, %i1 : !torch.vtensor<[2],si64>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[1],si64>
  %n = torch.aten.item %second : !torch.vtensor<[1],si64> -> !torch.int
  %y = torch.aten.slice.Tensor %x, %i0, %i0, %n, %i1 : !torch.vtensor<[6],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[?],f32>
  return %y : !torch.vtensor<[?],f32>
}
{-# dialect_resources: {builtin: {sizes: "0x0800000002000000000000000400000000000000"}} #-}
