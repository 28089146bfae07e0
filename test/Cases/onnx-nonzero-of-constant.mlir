// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s

// NonZero of a constant is decomposed to cumsum/scatter_add/sum, which do not fold (Longformer).
// Stock: with --torch-onnx-to-torch-backend-pipeline, a dynamic dim; TOSA then rejects aten.scatter_add

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,3],si64>
// CHECK-NOT: {{\?|onnx\.[A-Z]}}
func.func @main() -> !torch.vtensor<[1,?],si64>
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %m = torch.vtensor.literal(dense<[1, 0, 1, 1]> : tensor<4xsi64>) : !torch.vtensor<[4],si64>
  %y = torch.operator "onnx.NonZero"(%m) : (!torch.vtensor<[4],si64>) -> !torch.vtensor<[1,?],si64>
  return %y : !torch.vtensor<[1,?],si64>
}
