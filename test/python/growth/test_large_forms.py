"""The forms that rules take at large sizes, run on small tensors by lowering their limits."""

import pytest
import torch
from op_programs import Program, expressions

import torch_mlir_static as tms
from torch_mlir_static.backends.rules import writes
from torch_mlir_static.rewrite import selection, tensor

TARGETS = ["tosa", "stablehlo", "linalg-on-tensors"]
PROGRAMS = [
    "x4[:, :, C([[0], [6], [2]]), C([1, -1])]",
    "m.index_put((C([[3], [0]]), C([5, -6, 2])), m2[:2, :3], True)",
    "m.index_put((C([[3], [-1]]), C([5, 1])), m2[:2, :2], True)",
    "m.index_put((C([1, 3, 1]), C([2, 0, 2])), v[:3], True)",
    "m.scatter_reduce(1, C([[3, 3], [0, 2]]), m2, 'amin', include_self=False)",
    "m.scatter_reduce(1, picks, m2, 'mean')",
    "m.scatter_reduce(0, picks, m2, 'amax', include_self=False)",
    "x3.diagonal_scatter(x3[:, :, 0].t() * 2, 1, 0, 2)",
    "x3.unfold(2, 7, 1)",
    "x3.unfold(2, 5, 2)",
    "F.fold(x4.view(2, 28, 6), (9, 6), (7, 2), padding=(1, 0), stride=(2, 3), dilation=(1, 2))",
    "F.fold(m, (1, 24), (1, 4), stride=4)",
    "x4.masked_select(C([True, False, True, True]).view(4, 1, 1))",
    "torch.arange(3, 33, 5) * m",
]


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(selection, "MAX_TABLE", 0)
    monkeypatch.setattr(writes, "MAX_COMPARISONS", 0)
    monkeypatch.setattr(tensor, "_IOTA_ROW", 2)


def check(texts, target):
    program = Program(*texts)
    outputs = tms.compile(program, program.inputs, output_type=target)(*program.inputs)
    for text, found, wanted in zip(texts, outputs, program(*program.inputs), strict=True):
        torch.testing.assert_close(found, wanted, equal_nan=True, msg=text)


@pytest.mark.parametrize(
    "target", ["tosa", *(pytest.param(t, marks=pytest.mark.long) for t in TARGETS[1:])]
)
def test_each_large_form(target):
    check(PROGRAMS, target)


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("family", ["indexing", "scatters", "views"])
def test_whole_families(family, target):
    check(expressions(family, target), target)
