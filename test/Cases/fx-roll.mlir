// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// torch.roll decomposes into slices typed with `?`, and the FX pipeline never refines shapes (Swin).
// Stock: with --torchdynamo-export-to-torch-backend-pipeline, right result type, but both inner slices are [?] and TOSA rejects aten.slice.Tensor

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[6],f32>
// CHECK-NOT: ?
func.func @main(%x: !torch.vtensor<[6],f32>) -> !torch.vtensor<[6],f32> {
  %i0 = torch.constant.int 0
  %i2 = torch.constant.int 2
  %shifts = torch.prim.ListConstruct %i2 : (!torch.int) -> !torch.list<int>
  %dims = torch.prim.ListConstruct %i0 : (!torch.int) -> !torch.list<int>
  %y = torch.aten.roll %x, %shifts, %dims : !torch.vtensor<[6],f32>, !torch.list<int>, !torch.list<int> -> !torch.vtensor<[6],f32>
  return %y : !torch.vtensor<[6],f32>
}
