"""The other expanded ONNX ops, over their modes, against onnxruntime."""

import itertools

import numpy as np
import onnx
import pytest
from onnx_cases import BACK_ENDS, Cases, Fixed

pytestmark = pytest.mark.parametrize("output_type", BACK_ENDS)


def test_pools(output_type):
    cases = Cases()
    modes = [
        {"pads": [1, 1, 1, 1], "strides": [2, 2], "kernel_shape": [3, 3]},
        {"pads": [1, 1, 1, 1], "strides": [2, 2], "kernel_shape": [3, 3], "ceil_mode": 1},
        {"pads": [2, 0, 1, 1], "kernel_shape": [3, 2]},
        {"auto_pad": "SAME_UPPER", "kernel_shape": [3, 3]},
        {"auto_pad": "SAME_LOWER", "strides": [2, 2], "kernel_shape": [3, 2]},
        {"dilations": [2, 1], "strides": [2, 3], "kernel_shape": [2, 2], "ceil_mode": 1},
    ]
    x = cases.name(cases.normal(2, 2, 6, 7) - 1)
    for mode in modes:
        cases.add("MaxPool", x, **mode)
        cases.add("LpPool", x, p=3, **mode)
        for counts_pads in (0, 1):
            cases.add("AveragePool", x, count_include_pad=counts_pads, **mode)
    cases.add("MaxPool", x, count=2, storage_order=1, **modes[2])
    cases.add("MaxPool", cases.codes(np.uint8, 1, 2, 5), kernel_shape=[2])
    halving = {"kernel_shape": [2, 2], "strides": [2, 2]}
    cases.add("MaxPool", cases.normal(2, 2, 4, 6), count=2, **halving)
    cases.add("MaxUnpool", *cases.outputs[-2:], **halving)
    cases.check(output_type)


def test_transposed_convolutions(output_type):
    cases = Cases()
    x, w = cases.name(cases.normal(1, 2, 3, 4)), Fixed(cases.normal(2, 3, 3, 3))
    for mode in [
        {"auto_pad": "SAME_UPPER"},
        {"auto_pad": "SAME_LOWER"},
        {"auto_pad": "VALID", "dilations": [2, 1]},
        {"output_shape": [6, 8]},
        {"pads": [1, 0, 0, 2], "output_padding": [1, 1]},
        {"pads": [1, 1, 1, 1], "output_padding": [1, 0]},
    ]:
        cases.add("ConvTranspose", x, w, Fixed(cases.normal(3)), strides=[2, 2], **mode)
    cases.add("ConvTranspose", x, w, group=2, pads=[0, 1, 1, 0])
    sizes = Fixed([4, 5]), Fixed([2, 2])
    cases.add("Col2Im", cases.normal(2, 8, 12), *sizes)
    cases.add(
        "Col2Im", cases.normal(1, 4, 8), *sizes, pads=[1, 0, 1, 0], strides=[1, 2], dilations=[2, 1]
    )
    cases.check(output_type)


def test_grid_sample(output_type):
    cases = Cases()
    x, grid = cases.name(cases.normal(2, 2, 3, 4)), cases.name(cases.normal(2, 3, 5, 2) * 1.5)
    modes = ("nearest", "linear", "cubic"), ("zeros", "border", "reflection"), (0, 1)
    for mode, padding, aligned in itertools.product(*modes):
        cases.add("GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=aligned)
    cases.add("GridSample", cases.normal(1, 2, 3, 4, 2), cases.normal(1, 2, 2, 3, 3) / 2)
    cases.check(output_type)


def test_fourier_transforms(output_type):
    cases = Cases()
    real, pairs = cases.name(cases.normal(2, 10, 1)), cases.name(cases.normal(2, 6, 3, 2))
    cases.add("DFT", real)
    cases.add("DFT", real, Fixed(8), onesided=1)
    cases.add("DFT", real, Fixed(13), onesided=1)
    cases.add("DFT", pairs, None, Fixed(1))
    cases.add("DFT", pairs, Fixed(4), inverse=1)
    cases.add("DFT", cases.normal(2, 5, 2), inverse=1, onesided=1)
    cases.add("STFT", real, Fixed(2), cases.normal(4), onesided=1)
    cases.add("STFT", real, Fixed(3), None, Fixed(5), onesided=0)
    cases.check(output_type)


def test_indexing(output_type):
    cases = Cases(opset=24)
    x = cases.name(cases.normal(3, 4, 2))
    repeated, distinct = np.array([[[1], [-3]], [[0], [-1]]]), np.array([[[1], [-1]], [[0], [2]]])
    for reduction in ("none", "add", "mul", "max", "min"):
        indices = distinct if reduction == "none" else repeated
        updates = cases.normal(2, 2, 1)
        cases.add("ScatterElements", x, indices, updates, axis=-2, reduction=reduction)
        tuples = np.array([[0, -1], [2, 1], [1, 0] if reduction == "none" else [0, 3]])
        cases.add("ScatterND", x, tuples, cases.normal(3, 2), reduction=reduction)
    cases.add("GatherElements", x, repeated.astype(np.int32), axis=1)
    cases.add("GatherND", x, np.array([[[0, -1]], [[2, 1]]]))
    cases.add("GatherND", x, np.array([[[1], [-1]], [[0], [3]], [[2], [2]]]), batch_dims=1)
    cases.add("ReverseSequence", x, np.array([3, 1, 2, 3]))
    cases.add("ReverseSequence", x, np.array([4, 1, 2]), time_axis=1, batch_axis=0)
    for mode, starts in [("linear", [0, 2, 1]), ("circular", [3, 0, 6])]:
        cases.add("TensorScatter", x, cases.normal(3, 2, 2), np.array(starts), mode=mode)
    cases.check(output_type)


def test_running_sums_and_products(output_type):
    cases = Cases(opset=26)
    x = cases.name(cases.normal(3, 4))
    for kind, exclusive, reverse in itertools.product(("CumSum", "CumProd"), (0, 1), (0, 1)):
        cases.add(kind, x, Fixed(-reverse), exclusive=exclusive, reverse=reverse)
    cases.add("CumSum", np.float32([1, 1e10, 1]), Fixed(0), exclusive=1)
    cases.add("CumSum", np.int32([1, 2, 3]), Fixed(0))
    cases.check(output_type, atol=0)


def test_einsum_and_reductions(output_type):
    cases = Cases()
    for equation, *shapes in [
        ("bhwc,hkc->bhwk", (2, 3, 4, 2), (3, 5, 2)),
        ("ca, ab", (2, 3), (3, 4)),
        ("i,j->ji", (3,), (2,)),
        ("...d,...d->...", (2, 1, 3), (1, 4, 3)),
        ("...ii->...i", (2, 3, 3)),
        ("ij,jk,kl,m->li", (2, 3), (3, 4), (4, 1), (5,)),
        ("i,i", (3,), (3,)),
        (",i->i", (), (3,)),
    ]:
        cases.add("Einsum", *(cases.normal(*shape) for shape in shapes), equation=equation)
    x = cases.name(np.float32([[0, 0, 0], [1, -2, 1]]))
    for axis, power in [(0, 1), (-1, 1), (-1, 2)]:
        cases.add("LpNormalization", x, axis=axis, p=power)
        cases.add("Hardmax", x, axis=axis)
    cases.check(output_type)


def test_between_space_and_depth(output_type):
    cases = Cases(opset=onnx.defs.onnx_opset_version())
    for mode, channels, block in itertools.product(("CRD", "DCR"), (1, 2, 5), (2, 3)):
        cases.add("SpaceToDepth", cases.normal(2, channels, 6, 12), blocksize=block, mode=mode)
        x = cases.normal(2, channels * block**2, 3, 4)
        cases.add("DepthToSpace", x, blocksize=block, mode=mode)
    cases.check(output_type)


def test_ties_diagonals_and_short_integers(output_type):
    cases = Cases()
    for axis, largest in itertools.product((0, -1), (0, 1)):
        x = cases.normal(5, 7).round()
        cases.add("TopK", x, Fixed([3]), count=2, axis=axis, largest=largest)
    for diagonal in (-3, -1, 0, 2):
        cases.add("EyeLike", cases.normal(2, 4), k=diagonal)
    cases.add("Cast", cases.normal(5) * 999, to=onnx.TensorProto.INT16)
    cases.check(output_type)


def test_writes_by_mask(output_type):
    cases = Cases()
    x = cases.name(cases.normal(3, 4, 2))
    for rank in (3, 2):
        places = cases.node("NonZero", cases.normal(*(3, 4, 2)[:rank]) > 0)
        places = cases.node("Transpose", *places)
        count = cases.node("Shape", *places, end=1)
        shape = cases.node("Concat", *count, Fixed([2] * (3 - rank), np.int64), axis=0)
        cases.add("ScatterND", x, *places, *cases.node("Expand", cases.normal(), *shape))
        if rank == 3:
            first = cases.node("Slice", cases.normal(30), Fixed([0]), *count)
            cases.add("ScatterND", x, *places, *first)
    cases.check(output_type)
