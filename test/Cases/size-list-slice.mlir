// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// Oracle: torch.ones(2, 3, 4, 5).view(2, 3, -1)
// Stock: <[2,3,20],f32> with --torch-lower-to-backend-contract; <[2,3,20],f32> with --torch-onnx-to-torch-backend-pipeline

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[2,3,20],f32>
// CHECK-NOT: ?
func.func @main(%arg0: !torch.vtensor<[2,3,4,5],f32>) -> !torch.vtensor<[?,?,?],f32> {
  %int0 = torch.constant.int 0
  %int-2 = torch.constant.int -2
  %int1 = torch.constant.int 1
  %int-1 = torch.constant.int -1
  %0 = torch.aten.size %arg0 : !torch.vtensor<[2,3,4,5],f32> -> !torch.list<int>
  %1 = torch.aten.slice.t %0, %int0, %int-2, %int1 : !torch.list<int>, !torch.int, !torch.int, !torch.int -> !torch.list<int>
  %2 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %3 = torch.aten.add.t %1, %2 : !torch.list<int>, !torch.list<int> -> !torch.list<int>
  %4 = torch.aten.view %arg0, %3 : !torch.vtensor<[2,3,4,5],f32>, !torch.list<int> -> !torch.vtensor<[?,?,?],f32>
  return %4 : !torch.vtensor<[?,?,?],f32>
}
