"""Every family of one-op programs on every back end, against eager."""

import re

import numpy as np
import pytest
import torch
from op_programs import PROGRAMS, Program, expressions

import torch_mlir_static as tms
from torch_mlir_static import run

TARGETS = ["tosa", "stablehlo", "linalg-on-tensors"]
TOLERANCES = {"float16": 3e-3, "float32": 2e-5, "float64": 1e-12}


def is_right(actual, expected):
    if (actual.dtype, expected.dtype) == (np.int8, np.uint8):  # TOSA and linalg have no sign.
        actual = actual.view(np.uint8)
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    if tolerance := TOLERANCES.get(expected.dtype.name):
        return np.allclose(actual, expected, tolerance, tolerance, equal_nan=True)
    return np.array_equal(actual, expected)


def wrong_ones(texts, program, compiled, inputs):
    outputs = run.execute(compiled.module, [x.numpy() for x in inputs], compiled.output_type)
    triples = zip(texts, outputs, program(*inputs), strict=True)
    return [text for text, actual, expected in triples if not is_right(actual, expected.numpy())]


def check(texts, target):
    program = Program(*texts)
    compiled = tms.compile(program, program.inputs, output_type=target)
    text = str(compiled.module)
    assert not re.findall(r"tensor<[^>]*\?", text)
    if target == "stablehlo":
        assert not re.findall(r"= (?:arith|tensor|shape)\.\w+", text)
    assert not wrong_ones(texts, program, compiled, program.inputs)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("family", PROGRAMS)
def test_a_third_of_each_family(family, target):
    """Between them, the three back ends run every program."""
    check(expressions(family, target)[TARGETS.index(target) :: 3], target)


@pytest.mark.long
@pytest.mark.parametrize("target", [*TARGETS, "torch"])
@pytest.mark.parametrize("family", PROGRAMS)
def test_all_of_each_family(family, target):
    check(expressions(family, target), target)


def test_torch_ir_is_spared_the_decompositions_that_are_wrong():
    texts = ["m.roll(8, 1)", "F.adaptive_avg_pool2d(x4, (3, 4))", "m.index_put((keep,), s)"]
    texts += ["F.interpolate(x4, scale_factor=(1.1, 2), mode='bilinear')"]
    check(texts, "torch")


def test_torch_ir_keeps_what_only_a_back_end_needs_rewritten():
    program = Program("i % j", "F.pad(m, (-1, 2))", "F.max_pool2d(x4, 2, 1, 0, 2)")
    text = str(tms.compile(program, program.inputs).module)
    assert "aten.remainder.Tensor" in text
    assert "aten.max_pool2d" in text
    assert "aten.slice" not in text


def test_a_free_batch():
    texts = [
        "x4 % 0.5",
        "x4.roll(8, 3)",
        "F.interpolate(x4, scale_factor=1.7, mode='bicubic')",
        "F.max_pool2d(x4, 3, 2, ceil_mode=True)",
        "F.adaptive_avg_pool2d(x4, (3, 4))",
        "F.max_pool2d(x4, 2, return_indices=True)[1]",
    ]
    program = Program(*texts)
    free = (({0: torch.export.Dim("batch", max=64)},),)
    exported = torch.export.export(program, program.inputs, dynamic_shapes=free)
    compiled = tms.compile(exported, static=False, output_type="linalg-on-tensors")
    assert not wrong_ones(texts, program, compiled, [torch.randn(3, 4, 7, 6)])


def test_a_constant_index_out_of_range_is_named():
    with pytest.raises(tms.Error, match="out of range"):
        tms.compile(lambda x: x[:, [0, 7]], (torch.ones(2, 3),), output_type="tosa")


def test_a_free_image_size():
    texts = [
        "F.interpolate(x4, scale_factor=2, mode='bilinear')",
        "F.interpolate(x4, (x4.size(2) + 3, 4), mode='bilinear', align_corners=True)",
    ]
    program = Program(*texts)
    free = (({2: torch.export.Dim("height", max=64)},),)
    exported = torch.export.export(program, program.inputs, dynamic_shapes=free)
    compiled = tms.compile(exported, static=False, output_type="linalg-on-tensors")
    assert not wrong_ones(texts, program, compiled, [torch.randn(2, 4, 9, 6)])


def test_remainder_and_quotient_of_a_negative_free_size():
    texts = ["v + (-v.size(0) % 8)", "v + (-v.size(0) // 8)"]
    program = Program(*texts)
    free = (({0: torch.export.Dim("length", max=64)},),)
    exported = torch.export.export(program, program.inputs, dynamic_shapes=free)
    compiled = tms.compile(exported, static=False, output_type="linalg-on-tensors")
    assert not wrong_ones(texts, program, compiled, [torch.randn(13)])
