// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.tensor(torch.ones(5).size(0), dtype=torch.bool)))
// Stock: <[5],f32> with --torch-lower-to-backend-contract; <[5],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[?],f32> {
  %int5 = torch.constant.int 5
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %int11 = torch.constant.int 11
  %false = torch.constant.bool false
  %0 = torch.prim.ListConstruct %int5 : (!torch.int) -> !torch.list<int>
  %1 = torch.aten.ones %0, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  %2 = torch.aten.size.int %1, %int0 : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %3 = torch.aten.tensor.int %2, %int11, %none, %false : !torch.int, !torch.int, !torch.none, !torch.bool -> !torch.vtensor<[],i1>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],i1> -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
