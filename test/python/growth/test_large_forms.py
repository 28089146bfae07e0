"""The forms that rules take at large sizes, run on small tensors by lowering their limits."""

import pytest
import torch
from onnx_cases import Cases, Fixed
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
    "m.index_add(1, C([0, 4, 0, 0, 2, 0]), m)",
    "m.scatter_reduce(1, C([[3, 3, 1], [0, 2, 0]]), m * 2, 'mean')",
    "m.flatten()[1::3]",
    "m.scatter_reduce(0, picks, m2, 'amax', include_self=False)",
    "x3.diagonal_scatter(x3[:, :, 0].t() * 2, 1, 0, 2)",
    "x3.unfold(2, 7, 1)",
    "x3.unfold(2, 5, 2)",
    "F.fold(x4.view(2, 28, 6), (9, 6), (7, 2), padding=(1, 0), stride=(2, 3), dilation=(1, 2))",
    "F.fold(m, (1, 24), (1, 4), stride=4)",
    "x4.masked_select(C([True, False, True, True]).view(4, 1, 1))",
    "torch.arange(33, 3, -5) * m",
    "m.t().as_strided((3, 2, 3), (2, 0, 5), 1)",
    "m[1:].as_strided((2, 3), (1, 4)).as_strided((4,), (3,), 2)",
    "C([[1, 2, 3], [4, 5, 6]]).as_strided((2, 2), (1, 2), 1) + m[:2, :2]",
    "m[1:].as_strided((2, 2), (1, 2), 0)",
    "x4.masked_select(C([True, False] * 3))",
    "m.cummax(0)[1]",
    "m.gather(1, torch.full((3, 5), 2))",
    "m[torch.full((2, 3), -1), C([1, 5, 0])]",
    "x4[:, C([1, -1, 1]).view(3, 1, 1), C([[4]]), C([5, 0, 2])]",
    "x4[:, :, C([6, 0]), C([[5], [0], [2]])]",
    "F.max_pool1d(m.view(2, 1, -1).repeat(1, 1, 3).floor(), 9, 1, 4, return_indices=True)[1]",
    "F.max_pool2d(x4.repeat(1, 1, 6, 1), (9, 2), 1, (4, 1), (2, 1))",
    "F.avg_pool2d(x4.repeat(1, 1, 6, 1), (14, 2), 2, (7, 1), True, False)",
    "F.avg_pool2d(x4.repeat(1, 1, 1, 6), (2, 14), 1, (1, 7), divisor_override=3)",
    "F.conv3d(x4.view(1, 4, 2, 7, 6), W(2, 2, 2, 3, 2), padding=1, groups=2)",
]


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(selection, "MAX_TABLE", 0)
    monkeypatch.setattr(writes, "MAX_COMPARISONS", 0)
    monkeypatch.setattr(writes, "_MAX_SLACK", 0)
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


@pytest.mark.parametrize("target", TARGETS[:2])
def test_one_row_that_gets_most_updates_needs_no_square_table(target, monkeypatch):
    monkeypatch.undo()
    count = 1024
    rows = torch.cat([torch.zeros(count), torch.arange(count)]).long()

    def by_row(x):
        table = x.new_zeros(count)
        return table.index_add(0, rows, x), table.scatter_reduce(0, rows, x, "amax")

    x = torch.arange(2.0 * count) % 7
    compiled = tms.compile(by_row, (x,), output_type=target)
    assert len(str(compiled.module)) < count * count
    torch.testing.assert_close(compiled(x), by_row(x))


@pytest.mark.long
@pytest.mark.parametrize("length", [521, 2 * 523])
def test_a_transform_with_a_large_prime_factor(length):
    def spectra(x):
        half, whole = torch.fft.rfft(x, norm="ortho"), torch.fft.ifft(x * (1 + 2j), norm="ortho")
        return half.real, half.imag, whole.real, whole.imag

    x = torch.randn(2, length, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(tms.compile(spectra, (x,), output_type="tosa")(x), spectra(x))


def test_large_forms_of_onnx():
    cases = Cases()
    cases.add("DFT", cases.normal(2, 6, 2), inverse=1)
    cases.add("DFT", cases.normal(2, 7, 1), onesided=1)
    cases.add("STFT", cases.normal(1, 20, 1), Fixed(1), cases.normal(8))
    cases.add("STFT", cases.normal(1, 20, 1), Fixed(3), cases.normal(8))
    window = {"kernel_shape": [9], "dilations": [2], "pads": [8, 5]}
    for kind in ("AveragePool", "LpPool", "MaxPool"):
        cases.add(kind, cases.normal(1, 2, 30), **window)
    cases.check("tosa")
