// RUN: torch-mlir-static compile %s --allow-dynamic | FileCheck %s
// RUN: torch-mlir-static-opt --canonicalize --torch-static-refine-signatures %s | FileCheck %s

// MiniLM's mask: a literal 0 plus the sequence length sizes `ones`, and a slice inherits the `?`.
// Oracle: torch.ones(1, int(torch.tensor(128) + torch.tensor(0)))[0:]
// Stock: with --canonicalize, the sum folds but `ones` stays [1,?]

// CHECK-LABEL: func.func @main(
// CHECK-SAME: -> !torch.vtensor<[1,128],f32>
// CHECK-NOT: ?
func.func @main() -> !torch.vtensor<[1,?],f32> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %cpu = torch.constant.device "cpu"
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int6 = torch.constant.int 6
  %int128 = torch.constant.int 128
  %end = torch.constant.int 9223372036854775807
  %past = torch.vtensor.literal(dense<0> : tensor<si64>) : !torch.vtensor<[],si64>
  %length = torch.prim.NumToTensor.Scalar %int128 : !torch.int -> !torch.vtensor<[],si64>
  %sum = torch.aten.add.Tensor %length, %past, %int1 : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si64>
  %width = torch.aten.Int.Tensor %sum : !torch.vtensor<[],si64> -> !torch.int
  %size = torch.prim.ListConstruct %int1, %width : (!torch.int, !torch.int) -> !torch.list<int>
  %mask = torch.aten.ones %size, %int6, %none, %cpu, %false : !torch.list<int>, !torch.int, !torch.none, !torch.Device, !torch.bool -> !torch.vtensor<[1,?],f32>
  %rows = torch.aten.slice.Tensor %mask, %int0, %int0, %end, %int1 : !torch.vtensor<[1,?],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[1,?],f32>
  return %rows : !torch.vtensor<[1,?],f32>
}
