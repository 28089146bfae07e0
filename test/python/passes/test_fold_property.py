"""Random constant programs fold to eager's result, and those that eager refuses do not fold."""

import math

import pytest
import torch
from constant_programs import NoOneAnswerError, Program
from torch_mlir import ir
from traced_ir import exact_type

from torch_mlir_static import passes
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes import simplify

PROGRAMS_PER_TEST = 1000


def programs(first_seed):
    seed, count = first_seed, 0
    while count < PROGRAMS_PER_TEST:
        seed += 1
        try:
            yield seed, Program(seed)
        except NoOneAnswerError:
            continue
        count += 1


def folded_result(module):
    """The returned constant as a Python scalar or a tensor, or None if it is computed."""
    passes.refine_signatures(module)
    value = ops.walk(module)[-1].operands[0]
    if TensorType.of(value) is None:
        try:
            return ops.constant(value)
        except ops.NotConstantError:
            return None
    if (array := literals.read(value)) is None:
        return None
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.astype("float32")).bfloat16()
    return torch.from_numpy(array.copy())


def same(got, expected, is_exact):
    if not isinstance(expected, torch.Tensor):
        return type(got) is type(expected) and (
            got == expected or (math.isnan(got) and math.isnan(expected))
        )
    if exact_type(got) != exact_type(expected):
        return False
    if not expected.is_floating_point():
        return torch.equal(got, expected)
    tolerance = 0 if is_exact else 2 * torch.finfo(expected.dtype).eps
    return torch.allclose(got.double(), expected.double(), tolerance, 0, equal_nan=True)


def fault(program, context, whole_pipeline):
    module = ir.Module.parse(program.text(), context)
    if whole_pipeline:
        simplify.simplify(module)
        simplify.decompose(module)
    else:
        passes.canonicalize(module)
        once = str(module)
        passes.canonicalize(module)
        if str(module) != once:
            return "a second run changed it"
    module.operation.verify()
    got, expected = folded_result(module), program.result.eager
    if program.raises:
        return None if got is None else f"eager raises, but it folded to {got!r}"
    if got is None:
        return f"not folded; eager gives {expected!r}"
    return None if same(got, expected, program.is_exact) else f"got {got!r}, not {expected!r}"


@pytest.mark.parametrize(
    "batch", [*range(3), *(pytest.param(batch, marks=pytest.mark.long) for batch in range(3, 100))]
)
def test_programs_fold_as_eager_computes(batch):
    context = ops.new_context()
    faults = [
        f"seed {seed}: {found}\n{program.text()}"
        for seed, program in programs(batch * 1_000_000)
        if (found := fault(program, context, whole_pipeline=seed % 4 == 0))
    ]
    assert not faults, f"{len(faults)} faults, the first:\n{faults[0]}"
