// RUN: not torch-mlir-static compile %s 2>&1 | FileCheck %s

// CHECK: this tensor may be written in place, and the writes cannot be followed
func.func @main(%x: !torch.vtensor<[3],f32>, %c: !torch.bool) -> !torch.vtensor {
  %0 = torch.copy.to_tensor %x : !torch.tensor<[3],f32>
  %1 = torch.tensor_static_info_cast %0 : !torch.tensor<[3],f32> to !torch.tensor
  torch.prim.If %c -> () {
    %y = torch.aten.relu_ %1 : !torch.tensor -> !torch.tensor
    torch.prim.If.yield
  } else {
    torch.prim.If.yield
  }
  %2 = torch.copy.to_vtensor %1 : !torch.vtensor
  return %2 : !torch.vtensor
}
