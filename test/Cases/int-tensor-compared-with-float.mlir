// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(int(torch.where(torch.tensor(7) > 2.5, 6, 2)))
// Stock: SIGSEGV with --canonicalize; SIGSEGV with --torch-lower-to-backend-contract; SIGSEGV with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[1,7],f32>) -> !torch.vtensor<[?],f32> {
  %int1 = torch.constant.int 1
  %float2.5 = torch.constant.float 2.5
  %int6 = torch.constant.int 6
  %int2 = torch.constant.int 2
  %none = torch.constant.none
  %0 = torch.aten.size.int %arg0, %int1 : !torch.vtensor<[1,7],f32>, !torch.int -> !torch.int
  %1 = torch.prim.NumToTensor.Scalar %0 : !torch.int -> !torch.vtensor<[],si64>
  %2 = torch.aten.gt.Scalar %1, %float2.5 : !torch.vtensor<[],si64>, !torch.float -> !torch.vtensor<[],i1>
  %3 = torch.aten.where.Scalar %2, %int6, %int2 : !torch.vtensor<[],i1>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %4 = torch.aten.Int.Tensor %3 : !torch.vtensor<[],si64> -> !torch.int
  %5 = torch.prim.ListConstruct %4 : (!torch.int) -> !torch.list<int>
  %6 = torch.aten.ones %5, %none, %none, %none, %none : !torch.list<int>, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[?],f32>
  return %6 : !torch.vtensor<[?],f32>
}
