"""Runtime asserts: each kind fires with its message, and none is lost."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.export import Dim, export

import torch_mlir_static as tms
from torch_mlir_static import run

LINALG = "linalg-on-tensors"
ON = {"runtime_asserts": True, "static": False, "output_type": LINALG}


def ones(*sizes):
    return [np.ones(size, "float32") for size in sizes]


def assert_fires(compiled, good, cases):
    program = run.Program(compiled.module, LINALG)
    assert program(good)
    for inputs, words in cases:
        with pytest.raises(run.RunError, match=words):
            program(inputs)


def test_constraints_of_an_exported_program():
    class Model(nn.Module):
        def forward(self, x, y, z, w):
            if w.size(0) > 10:
                return torch.cat([x, y, z, w])
            return x

    n, k = Dim("n", min=3, max=8), Dim("k", max=9)
    examples = tuple(map(torch.ones, (4, 4, 6, 12)))
    dynamic = ({0: n}, {0: n}, {0: 3 * k}, {0: Dim.AUTO})
    compiled = tms.compile(export(Model(), examples, dynamic_shapes=dynamic), **ON)
    cases = [
        (ones(2, 2, 6, 12), r"x\.size\(0\) >= 3"),
        (ones(9, 9, 6, 12), r"x\.size\(0\) <= 8"),
        (ones(4, 5, 6, 12), r"y\.size\(0\) == x\.size\(0\)"),
        (ones(4, 4, 7, 12), r"z\.size\(0\) % 3 == 0"),
        (ones(4, 4, 6, 10), r"w\.size\(0\) > 10 \(.*test_asserts\.py:\d+"),
    ]
    assert_fires(compiled, ones(8, 8, 9, 11), cases)
    assert all(not compiled.guards.check(*inputs).ok for inputs, _ in cases)


def test_a_specialization_and_the_users_words_on_a_size():
    def model(x, y):
        torch._check(y.size(0) % 2 == 0, lambda: "y comes in pairs")
        return x + torch.arange(3), y * 2

    free = {"x": (None,), "y": (None,)}
    compiled = tms.compile(model, (torch.ones(3), torch.ones(4)), input_shapes=free, **ON)
    cases = [(ones(4, 4), r"x\.size\(0\) == 3"), (ones(3, 5), "y comes in pairs")]
    assert_fires(compiled, ones(3, 6), cases)
    assert "y comes in pairs" in str(compiled.guards.check(*ones(3, 5)))
    assert not compiled.guards.unchecked


def test_a_constraint_between_a_size_and_an_integer_argument():
    class Model(nn.Module):
        def forward(self, x, n):
            return x * 2 if x.size(0) > n else x

    dynamic = ({0: Dim.AUTO}, Dim.DYNAMIC)
    program = export(Model(), (torch.ones(9), 4), dynamic_shapes=dynamic)
    assert_fires(tms.compile(program, **ON), ones(5), [(ones(4), r"x\.size\(0\) > n")])


def checked_data(values, weights):
    a, b, c, d = values.tolist()
    torch._check(a > 0, lambda: 'a is "positive"')
    torch.sym_constrain_range(b, min=2, max=5)
    torch.sym_constrain_range_for_size(c)
    torch.ops.aten._assert_scalar(d % 3 == 1, "d is one past three")
    torch._assert_async((weights >= 0).all(), "no weight is negative")
    torch._check(weights.sum().item() < 9.5, lambda: "the total is small")
    return weights * 2


DATA = (torch.tensor([1, 2, 0, -2]), torch.ones(2))


def test_constraints_on_intermediates():
    def inputs(values, weight=1):
        return [np.array(values), np.full(2, weight, "float32")]

    cases = [
        (inputs([0, 2, 0, 1]), r'a is "positive" \(.*test_asserts\.py:\d+'),
        (inputs([1, 1, 0, 1]), ">= 2"),
        (inputs([1, 6, 0, 1]), "<= 5"),
        (inputs([1, 2, -1, 1]), ">= 0"),
        (inputs([1, 2, 0, 2]), "d is one past three"),
        (inputs([1, 2, 0, 1], -1), r"no weight is negative \(.*test_asserts\.py:\d+"),
        (inputs([1, 2, 0, 1], 5), "the total is small"),
    ]
    compiled = tms.compile(checked_data, DATA, **ON)
    assert_fires(compiled, inputs([1, 2, 0, -2]), cases)
    assert not compiled.guards.unchecked


def test_asserts_of_an_exported_program():
    class Model(nn.Module):
        def forward(self, n, x):
            torch._check(n.item() <= 4)
            torch._assert_async(x[0] > 0, "x starts positive")
            return x + 1

    compiled = tms.compile(export(Model(), (torch.tensor(1), torch.ones(2))), **ON)
    cases = [
        ([np.array(5), *ones(2)], "<= 4"),
        ([np.array(1), -ones(2)[0]], "x starts positive"),
    ]
    assert_fires(compiled, [np.array(4), *ones(2)], cases)


@pytest.mark.parametrize("target", ["torch", LINALG, "tosa", "stablehlo"])
def test_an_assert_that_is_left_out_is_listed(target):
    compiled = tms.compile(checked_data, DATA, output_type=target)
    assert "assert" not in str(compiled.module)
    listed = "\n".join(map(str, compiled.guards.unchecked))
    for words in ('a is "positive"', "one past three", "no weight is negative", "<= 5", __file__):
        assert words in listed
    assert "cannot be checked here" in str(compiled.guards.check(*DATA))


def test_a_count_that_the_model_asserts_is_not_taken_as_proved():
    def model(x):
        found = x.nonzero()
        torch._check(found.size(0) == 2, lambda: "two are set")
        return found

    compiled = tms.compile(model, (torch.ones(4),), static=False)
    assert "two are set" in str(compiled.guards.unchecked)


def by_python(x):
    torch._check(x.size(0) == 3, lambda: "three rows")
    return x + 1


def by_tensor(x):
    torch._assert_async(torch.tensor(x.size(0)) == 3, "three rows")
    return x + 1


@pytest.mark.parametrize("wanted", [False, True])
@pytest.mark.parametrize("model", [by_python, by_tensor])
def test_true_disappears_and_false_is_an_error(model, wanted):
    compiled = tms.compile(model, (torch.ones(3),), runtime_asserts=wanted)
    assert "assert" not in str(compiled.module)
    assert not compiled.guards.unchecked
    with pytest.raises(tms.GuardError, match="three rows") as caught:
        tms.compile(model, (torch.ones(4),), runtime_asserts=wanted)
    assert "test_asserts.py:" in str(caught.value)


@pytest.mark.parametrize("target", ["tosa", "stablehlo"])
def test_back_ends_without_asserts_point_to_the_guards(target):
    with pytest.raises(tms.InputError, match=r"no assert.*guards"):
        tms.compile(by_python, (torch.ones(3),), runtime_asserts=True, output_type=target)


IR = """
func.func @main(%x: !torch.vtensor<[?],f32>, %c: !torch.vtensor<[],i1>) -> !torch.vtensor<[?],f32> {
  %n = torch.symbolic_int "s0" {min_val = 3, max_val = 6} : !torch.int
  torch.bind_symbolic_shape %x, [%n], affine_map<()[s0] -> (s0 * 2)> : !torch.vtensor<[?],f32>
  %flag = torch.aten.Bool.Tensor %c : !torch.vtensor<[],i1> -> !torch.bool
  %false = torch.constant.bool false
  torch.prim.If %flag -> () {
    torch.runtime.assert %false, "not this branch"
    torch.prim.If.yield
  } else {
    torch.prim.If.yield
  }
  %y = torch.aten.neg %x : !torch.vtensor<[?],f32> -> !torch.vtensor<[?],f32>
  torch.bind_symbolic_shape %y, [%n], affine_map<()[s0] -> (s0 * 2)> : !torch.vtensor<[?],f32>
  return %y : !torch.vtensor<[?],f32>
}
"""


@pytest.fixture
def ir_file(tmp_path):
    (tmp_path / "m.mlir").write_text(IR)
    return tmp_path / "m.mlir"


def test_constraints_in_ir_fire(ir_file):
    no, yes = np.array(False), np.array(True)
    cases = [
        ([*ones(7), no], "% 2 == 0"),
        ([*ones(14), no], "<= 6"),
        ([*ones(8), yes], "not this branch"),
    ]
    assert_fires(tms.compile(ir_file, **ON), [*ones(8), no], cases)


def test_constraints_in_ir_become_guards(ir_file):
    guards = tms.compile(ir_file, static=False).guards
    assert guards.check(*ones(8), np.array(False)).ok
    assert not guards.check(*ones(4), np.array(False)).ok
    assert [guard.expression for guard in guards.unchecked] == ["not this branch"]
    assert "[8]" in str(tms.compile(ir_file, input_shapes={0: (8,)}).module)
    with pytest.raises(tms.GuardError, match=r"6.*7"):
        tms.compile(ir_file, input_shapes={0: (14,)})
