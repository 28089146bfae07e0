// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.where(torch.tensor(7).double() >= 1, 6, 2)))
// Stock: <[2],f32> with --torch-lower-to-backend-contract; <[2],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,7],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %int7 = torch.constant.int 7
  %false = torch.constant.bool false
  %none = torch.constant.none
  %int6 = torch.constant.int 6
  %int2 = torch.constant.int 2
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,7],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.to.dtype %1, %int7, %false, %false, %none : !torch.vtensor<[],si64>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[],f64>
  %3 = torch.aten.ge.Scalar %2, %int1 : !torch.vtensor<[],f64>, !torch.int -> !torch.vtensor<[],i1>
  %4 = torch.aten.where.Scalar %3, %int6, %int2 : !torch.vtensor<[],i1>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %5 = torch.aten.Int.Tensor %4 : !torch.vtensor<[],si64> -> !torch.int
  %6 = torch.prim.ListConstruct %5 : (!torch.int) -> !torch.list<int>
  %7 = torch.aten.ones %6, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %7 : !torch.vtensor<[?],f32>
}
