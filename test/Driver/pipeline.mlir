// Our passes among stock's, as flags and as a pipeline, and under stock's name.

// RUN: torch-mlir-static-opt %s --torch-static-pin-arguments='input-shape=0:2x3' --cse --torch-static-resolve \
// RUN:   --torch-static-refine-signatures --torch-static-check | FileCheck %s --check-prefix=STATIC
// RUN: torch-mlir-opt %s -p 'builtin.module(torch-static-pin-arguments{input-shape=0:2,3}, func.func(cse, canonicalize), torch-static-refine-signatures, torch-static-check)' \
// RUN:   | FileCheck %s --check-prefix=STATIC
// STATIC: func.func @main(%arg0: !torch.vtensor<[2,3],f32>) -> !torch.vtensor<[2,3],f32>

// RUN: torch-mlir-opt < %s -torch-static-pin-arguments=input-shape=0:2x3 -canonicalize | FileCheck %s --check-prefix=SIGNATURE
// SIGNATURE: func.func @main(%arg0: !torch.vtensor<[2,3],f32>) -> !torch.vtensor<[?,?],f32>
// SIGNATURE: torch.aten.mish %arg0 : !torch.vtensor<[2,3],f32> -> !torch.vtensor<[2,3],f32>

// RUN: torch-mlir-opt %s --torch-static-pin-arguments=input-shape=0:2x3 --torch-static-decompose=target=tosa \
// RUN:   --torch-static-legalize=target=tosa --torch-backend-to-tosa-backend-pipeline --torch-static-check | FileCheck %s --check-prefix=TOSA
// TOSA: func.func @main(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32>
// TOSA: tosa.tanh

// RUN: torch-mlir-opt %s --cse > %t.ours
// RUN: %stock-opt %s --cse > %t.stock
// RUN: diff %t.ours %t.stock

func.func @main(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %0 = torch.aten.mish %x : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
  return %0 : !torch.vtensor<[?,?],f32>
}
