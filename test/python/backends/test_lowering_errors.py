"""What a user is told when a back end lacks an op."""

import inspect
import pickle

import pytest
import torch

import torch_mlir_static as tms
from torch_mlir_static import backends
from torch_mlir_static.backends import legalize, lowering
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType


def angles(x):
    a = torch.acos(x)
    b = torch.acos(x.tanh()).relu()
    return torch.atan2(a, b)


def line(offset):
    return f"{__file__}:{inspect.getsourcelines(angles)[1] + offset}"


@pytest.fixture(scope="module")
def error():
    with debugging(disable=["elementary.*"]), pytest.raises(tms.LoweringError) as caught:
        tms.compile(angles, (torch.rand(2, 3),), output_type="tosa")
    return caught.value


def test_every_op_is_listed_with_its_count_and_lines(error):
    assert {name: len(uses) for name, uses in error.ops.items()} == {
        "aten.acos": 2,
        "aten.atan2": 1,
    }
    for part in "aten.acos: 2 uses", "aten.atan2: 1 use", line(1), line(2), line(3):
        assert part in str(error)


def test_shapes_are_cleared_and_the_working_types_named(error):
    assert "Shapes are not the cause" in str(error)
    assert "These output types work: torch, linalg-on-tensors, stablehlo." in str(error)


def test_the_error_can_cross_processes(error):
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_type_that_fails_too_is_not_offered():
    with pytest.raises(tms.LoweringError) as caught:
        tms.compile(torch.igamma, (torch.rand(3), torch.rand(3)), output_type="tosa")
    assert "stablehlo" not in caught.value.working


def test_only_the_form_that_fails_is_counted():
    def convolutions(x):
        return torch.conv2d(x, x), torch.conv2d(x.double(), x.double())

    with pytest.raises(tms.LoweringError, match=r"aten\.convolution: 1 use"):
        tms.compile(convolutions, (torch.rand(1, 1, 3, 3),), output_type="tosa")


def test_dynamic_shapes_are_not_cleared():
    free = ({0: torch.export.Dim("batch")},)
    exported = torch.export.export(
        torch.nn.Conv1d(2, 2, 1), (torch.rand(2, 2, 3),), None, dynamic_shapes=free
    )
    with pytest.raises(tms.LoweringError, match="Shapes may be the cause"):
        tms.compile(exported, static=False, output_type="tosa")


def test_the_torch_module_is_left_as_it_was():
    module = tms.compile(lambda x: x % 2, (torch.rand(3),)).module
    before = str(module)
    assert "tosa." in str(lowering.lower(module, backends.named("tosa")))
    assert str(module) == before


def test_a_failure_of_no_single_op_keeps_the_message_of_the_pass(monkeypatch):
    def crash_on_both(module, pipeline, stage):
        if "tosa" in pipeline and all(op in str(module) for op in ("aten.sin", "aten.exp")):
            raise pass_runner.PassCrashError("torch-mlir crashed")
        run(module, pipeline, stage)

    run = pass_runner.run
    monkeypatch.setattr(pass_runner, "run", crash_on_both)
    with pytest.raises(pass_runner.PassCrashError, match=r"(?s)crashed.*work: torch, linalg"):
        tms.compile(lambda x: x.sin().exp(), (torch.rand(3),), output_type="tosa")


def test_an_empty_input_as_an_output_is_named():
    with pytest.raises(tms.LoweringError, match="output 1 has no elements"):
        tms.compile(lambda x, y: (x + 1, y), (torch.ones(2), torch.ones(0)), output_type="tosa")


def test_a_result_without_elements_is_named():
    with pytest.raises(tms.LoweringError, match="its result has no elements"):
        tms.compile(lambda x: x[:0].exp(), (torch.rand(3),), output_type="tosa")


@pytest.mark.parametrize("output_type", ["torch", "tosa"])
def test_a_rewrite_that_makes_a_shape_dynamic_is_caught(monkeypatch, output_type):
    def forget_a_shape(module, target):
        op = ops.walk(module)[-1]
        Builder(op).op("aten.nonzero", TensorType((None, 1), "si64"), op.operands[0])
        return {}

    monkeypatch.setattr(legalize, "run", forget_a_shape)
    with pytest.raises(tms.LoweringError, match=r"made a shape dynamic: aten\.nonzero"):
        tms.compile(torch.relu, (torch.rand(3),), output_type=output_type)


def test_complex_numbers_are_named_as_the_cause():
    x = torch.ones(2, dtype=torch.complex64)
    with pytest.raises(tms.LoweringError, match=r"aten\.mul\.Tensor: .*on complex numbers"):
        tms.compile(lambda x: x * x, (x,), output_type="tosa")
