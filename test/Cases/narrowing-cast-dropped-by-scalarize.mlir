// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor(torch.ones(5).size(0)).bool().long()))
// Stock: <[5],f32> with --torch-scalarize-shapes --canonicalize --torch-shape-refinement-pipeline --torch-refine-public-return; <[?],f32> with --torch-lower-to-backend-contract; <[1],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[5],f32>) -> !torch.vtensor<[?],f32> {
  %int0 = torch.constant.int 0
  %int11 = torch.constant.int 11
  %false = torch.constant.bool false
  %none = torch.constant.none
  %int4 = torch.constant.int 4
  %0 = torch.aten.abs %arg0 : !torch.vtensor<[5],f32> -> !torch.vtensor<[?],f32>
  %1 = torch.aten.size.int %0, %int0 : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %2 = torch.prim.NumToTensor.Scalar %1 : !torch.int -> !torch.vtensor<[],si64>
  %3 = torch.aten.unsqueeze %2, %int0 : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[1],si64>
  %4 = torch.aten.to.dtype %3, %int11, %false, %false, %none : !torch.vtensor<[1],si64>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[1],i1>
  %5 = torch.aten.to.dtype %4, %int4, %false, %false, %none : !torch.vtensor<[1],i1>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[1],si64>
  %6 = torch.aten.item %5 : !torch.vtensor<[1],si64> -> !torch.int
  %7 = torch.prim.ListConstruct %6 : (!torch.int) -> !torch.list<int>
  %8 = torch.aten.ones %7, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %8 : !torch.vtensor<[?],f32>
}
