// RUN: torch-mlir-static-opt --torch-static-check --split-input-file --verify-diagnostics %s | FileCheck %s
// RUN: not torch-mlir-static-opt --torch-static-check --split-input-file %s 2>&1 | FileCheck %s --check-prefix=TEXT

// CHECK-LABEL: func.func @static_passes
func.func @static_passes(%x: !torch.vtensor<[2,0],f32>, %n: !torch.int) -> !torch.vtensor<[2,0],f32> {
  return %x : !torch.vtensor<[2,0],f32>
}

// -----

// CHECK-NOT: @dynamic
// TEXT: check.mlir:15:5: error: argument #0 of
// expected-error @+2 {{argument #0 of 'func.func' has the dynamic type '!torch.vtensor<[?],f32>'}}
func.func @dynamic_argument_and_result(
    %x: !torch.vtensor<[?],f32>) -> !torch.vtensor {
  // expected-error @below {{result #0 of 'torch.aten.tanh' has the dynamic type '!torch.vtensor'}}
  %0 = torch.aten.tanh %x : !torch.vtensor<[?],f32> -> !torch.vtensor
  return %0 : !torch.vtensor
}

// -----

// expected-error @below {{has the dynamic type 'tensor<?xf32>'}}
func.func @dynamic_builtin_tensor(%x: tensor<?xf32>, %y: tensor<2xf32>) {
  return
}
