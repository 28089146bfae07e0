// RUN: torch-mlir-static compile %s | FileCheck %s
// RUN: torch-mlir-static-opt %s --torch-static-pipeline | FileCheck %s

// The write comes before the tensor gets other names, and the cast to f32 is a copy.

// CHECK: func.func @main({{.*}}) -> !torch.vtensor<[2,4],f32>
// CHECK: torch.aten.relu
// CHECK-NOT: !torch.tensor
func.func @main(%x: !torch.tensor<[4,4],f16>, %like: !torch.tensor<[],f32>) -> !torch.tensor {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %wide = torch.aten.type_as %x, %like : !torch.tensor<[4,4],f16>, !torch.tensor<[],f32> -> !torch.tensor
  %written = torch.aten.relu_ %wide : !torch.tensor -> !torch.tensor
  %halves = torch.aten.chunk %wide, %int2, %int0 : !torch.tensor, !torch.int, !torch.int -> !torch.list<tensor>
  %first = torch.aten.__getitem__.t %halves, %int0 : !torch.list<tensor>, !torch.int -> !torch.tensor
  return %first : !torch.tensor
}
