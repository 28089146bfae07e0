// RUN: torch-mlir-static-opt --torch-static-runtime-asserts %s | FileCheck %s

// CHECK-LABEL: func.func @range_and_equality
// CHECK: %[[SIZE:.*]] = torch.aten.size.int %arg0
// CHECK: %[[LOW:.*]] = torch.aten.ge.int %[[SIZE]], %int5
// CHECK: torch.runtime.assert %[[LOW]], "expected arg0.size(0) >= 5
// CHECK: torch.runtime.assert %{{.*}}, "expected arg0.size(0) <= 10
// CHECK: torch.runtime.assert %{{.*}}, "expected arg1.size(0) == arg0.size(0)
func.func @range_and_equality(%x: !torch.vtensor<[?],f32>, %y: !torch.vtensor<[?],f32>) {
  %n = torch.symbolic_int "s0" {min_val = 5, max_val = 10} : !torch.int
  torch.bind_symbolic_shape %x, [%n], affine_map<()[s0] -> (s0)> : !torch.vtensor<[?],f32>
  torch.bind_symbolic_shape %y, [%n], affine_map<()[s0] -> (s0)> : !torch.vtensor<[?],f32>
  return
}

// CHECK-LABEL: func.func @divisibility_and_specialization
// CHECK: torch.runtime.assert %{{.*}}, "expected (arg0.size(0) - 1) % 4 == 0
// CHECK: torch.runtime.assert %{{.*}}, "expected arg0.size(1) == 3
// CHECK-NOT: torch.runtime.assert
func.func @divisibility_and_specialization(%x: !torch.vtensor<[?,?],f32>) {
  %n = torch.symbolic_int "s0" {min_val = 0, max_val = 9223372036854775807} : !torch.int
  torch.bind_symbolic_shape %x, [%n], affine_map<()[s0] -> (s0 * 4 + 1, 3)> : !torch.vtensor<[?,?],f32>
  return
}

// CHECK-LABEL: func.func @range_of_an_intermediate
// CHECK: %[[FOUND:.*]] = torch.aten.nonzero
// CHECK: torch.aten.size.int %[[FOUND]]
// CHECK: torch.runtime.assert %{{.*}}, "expected aten.nonzero.size(0) <= 4
func.func @range_of_an_intermediate(%x: !torch.vtensor<[8],f32>) -> !torch.vtensor<[?,1],si64> {
  %n = torch.symbolic_int "u0" {min_val = 0, max_val = 4} : !torch.int
  %0 = torch.aten.nonzero %x : !torch.vtensor<[8],f32> -> !torch.vtensor<[?,1],si64>
  torch.bind_symbolic_shape %0, [%n], affine_map<()[s0] -> (s0, 1)> : !torch.vtensor<[?,1],si64>
  return %0 : !torch.vtensor<[?,1],si64>
}

// CHECK-LABEL: func.func @constrained_values
// CHECK-NOT: sym_constrain_range
// CHECK: torch.runtime.assert %{{.*}}, "expected a value <= 7
// CHECK: torch.runtime.assert %{{.*}}, "expected a value >= 0
// CHECK-NOT: sym_constrain_range
func.func @constrained_values(%n: !torch.int) {
  %none = torch.constant.none
  %seven = torch.constant.int 7
  torch.aten.sym_constrain_range %n, %none, %seven : !torch.int, !torch.none, !torch.int
  torch.aten.sym_constrain_range_for_size %n, %none, %none : !torch.int, !torch.none, !torch.none
  return
}

// CHECK-LABEL: func.func @messages_keep_their_words
// CHECK: %[[SCALAR:.*]] = torch.aten.Bool.int %arg0
// CHECK: torch.runtime.assert %[[SCALAR]], "n is set ({{.*}}runtime-asserts.mlir:
// CHECK: %[[TENSOR:.*]] = torch.aten.Bool.Tensor %arg1
// CHECK: torch.runtime.assert %[[TENSOR]], "all is \22well\22
func.func @messages_keep_their_words(%n: !torch.int, %ok: !torch.vtensor<[],i1>) {
  %first = torch.constant.str "n is set"
  %second = torch.constant.str "all is \"well\""
  torch.aten._assert_scalar %n, %first : !torch.int, !torch.str
  torch.operator "torch.aten._assert_async.msg"(%ok, %second) : (!torch.vtensor<[],i1>, !torch.str) -> ()
  return
}
