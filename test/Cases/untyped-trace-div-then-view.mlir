// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(12, 30).relu().view(int(torch.div(torch.tensor(12), torch.tensor(3), rounding_mode='trunc')), 3, -1)
// Stock: <[?,3,?],f32> with --torch-lower-to-backend-contract; <[?,3,?],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[4,3,30],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[12,30],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %int0 = torch.constant.int 0
  %trunc = torch.constant.str "trunc"
  %int3 = torch.constant.int 3
  %int-1 = torch.constant.int -1
  %0 = torch.aten.relu %arg0 : !torch.vtensor<[12,30],f32> -> !torch.vtensor
  %1 = torch.aten.size.int %0, %int0 : !torch.vtensor, !torch.int -> !torch.int
  %2 = torch.prim.NumToTensor.Scalar %1 : !torch.int -> !torch.vtensor
  %3 = torch.vtensor.literal(dense<3> : tensor<si64>) : !torch.vtensor<[],si64>
  %4 = torch.aten.div.Tensor_mode %2, %3, %trunc : !torch.vtensor, !torch.vtensor<[],si64>, !torch.str -> !torch.vtensor
  %5 = torch.aten.Int.Tensor %4 : !torch.vtensor -> !torch.int
  %6 = torch.prim.ListConstruct %5, %int3, %int-1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %7 = torch.aten.view %0, %6 : !torch.vtensor, !torch.list<int> -> !torch.vtensor<[?,?,?],f32>
  return %7 : !torch.vtensor<[?,?,?],f32>
}
