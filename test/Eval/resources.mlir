// RUN: torch-mlir-static-opt --canonicalize %s | FileCheck %s

// A `dense_resource` is read only where all of its data is there.

// CHECK-LABEL: @whole(
// CHECK: dense<6>
func.func @whole() -> !torch.vtensor<[],si64> {
  %x = torch.vtensor.literal(dense_resource<whole> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %largest = torch.aten.max %x : !torch.vtensor<[2],si64> -> !torch.vtensor<[],si64>
  return %largest : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @cut_off(
// CHECK: torch.aten.max
func.func @cut_off() -> !torch.vtensor<[],si64> {
  %x = torch.vtensor.literal(dense_resource<cut_off> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %largest = torch.aten.max %x : !torch.vtensor<[2],si64> -> !torch.vtensor<[],si64>
  return %largest : !torch.vtensor<[],si64>
}

// CHECK-LABEL: @elided(
// CHECK: torch.aten.max
func.func @elided() -> !torch.vtensor<[],si64> {
  %x = torch.vtensor.literal(dense_resource<__elided__> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %largest = torch.aten.max %x : !torch.vtensor<[2],si64> -> !torch.vtensor<[],si64>
  return %largest : !torch.vtensor<[],si64>
}

{-#
  dialect_resources: {
    builtin: {
      whole: "0x0800000004000000000000000600000000000000",
      cut_off: "0x080000000400000000000000"
    }
  }
#-}
