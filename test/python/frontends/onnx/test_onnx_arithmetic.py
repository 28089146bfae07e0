"""ONNX operators that stock converts to wrong values, against onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx_cases import BACK_ENDS, Cases, Fixed

import torch_mlir_static as tms

on_each_back_end = pytest.mark.parametrize("output_type", BACK_ENDS)


@on_each_back_end
def test_matrix_products(output_type):
    cases = Cases()
    a, b = cases.normal(2, 3), cases.normal(3, 4)
    cases.add("Gemm", a, b, alpha=0.5)
    cases.add("Gemm", a.T.copy(), b.T.copy(), alpha=-2.0, transA=1, transB=1)
    cases.add("Gemm", a, b, np.float32([np.nan]), beta=0.0)
    cases.add("MatMul", cases.normal(3), cases.normal(2, 3, 4))
    cases.add("MatMul", cases.normal(2, 1, 4, 3), cases.normal(3))
    cases.check(output_type)


@on_each_back_end
def test_forms_of_the_newest_opset(output_type):
    cases = Cases(opset=onnx.defs.onnx_opset_version())
    b = cases.name(cases.normal(3, 4))
    cases.add("Gemm", cases.normal(3), b, transA=1)
    cases.add("Gemm", cases.normal(2, 3, 5), b, cases.normal(4), transA=1, alpha=2.0, beta=3.0)
    cases.add("HammingWindow", Fixed(10))
    cases.add("HammingWindow", Fixed(7), alpha=0.5, beta=0.25, periodic=0)
    for direction in ("LEFT", "RIGHT"):
        amounts = np.int32([[-1], [0], [3], [31], [32], [33]])
        cases.add("BitShift", np.int32([-9, 2**30]), amounts, direction=direction)
        cases.add("BitShift", np.uint8([[200], [1]]), np.uint8([1, 7, 8, 255]), direction=direction)
    cases.check(output_type)


@on_each_back_end
def test_sums_that_overflow_16_bits(output_type):
    cases = Cases()
    x = cases.name((cases.normal(1, 3, 32, 32) + 300).astype(np.float16))
    cases.add("LRN", x, size=3)
    cases.add("GlobalAveragePool", x)
    for kind in ("ReduceMean", "ReduceL2", "ReduceLogSum"):
        cases.add(kind, x, Fixed([2, 3]))
    cases.check(output_type)


@on_each_back_end
def test_reductions_and_operators_of_many_inputs(output_type):
    cases = Cases()
    for kind in ("Sum", "Mean", "Max", "Min"):
        cases.add(kind, cases.normal(3), cases.normal(2, 3), cases.normal(4, 1, 1))
    large = cases.name(np.float32([[1000, 999, -np.inf], [-1000, -1001, -1002]]))
    cases.add("ReduceLogSumExp", large, Fixed([1]), keepdims=0)
    cases.add("ReduceLogSumExp", large)
    cases.add("ReduceMean", np.int32([[-7, 0, 2], [1, 2, 5]]), Fixed([1]))
    cases.add("Sign", np.float32([-2, 0, np.nan, np.inf]))
    cases.check(output_type)


@on_each_back_end
def test_determinants(output_type):
    cases = Cases()
    cases.add("Det", np.float32([[[0, 1], [2, 3]], [[1, 2], [2, 4]], [[0, 1], [0, 3]]]))
    cases.add("Det", cases.normal(5, 5))
    cases.add("Det", cases.normal(2, 1, 1))
    cases.check(output_type)


def test_a_large_determinant_is_refused():
    cases = Cases()
    cases.add("Det", cases.normal(65, 65))
    with pytest.raises(tms.LoweringError, match=r"onnx\.Det at node 'Det0_0'.* 64 rows"):
        tms.compile(cases.model())


def test_losses_and_powers():
    cases = Cases()
    for kind in ("SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"):
        for labels in (np.int64([1, 1, 3]), np.int64([[0, 1], [2, 2], [3, 1]])):
            scores = cases.normal(3, 4, *labels.shape[1:])
            cases.add(kind, scores, labels, abs(cases.normal(4)), ignore_index=1)
    cases.add("Pow", np.int64([3, 5, 8]), np.float32([1.2, 2, 0.5]))
    cases.check("linalg-on-tensors")


@on_each_back_end
def test_lrn_of_even_size_reaches_further_up(output_type):
    """onnxruntime takes no even size, so this is the formula of ONNX's specification."""
    cases = Cases()
    x = cases.normal(2, 5, 3) * 9
    cases.add("LRN", x, size=4, alpha=0.5)
    sums = np.stack([(x[:, max(c - 1, 0) : c + 3] ** 2).sum(1) for c in range(5)], 1)
    cases.check(output_type, expected=[x / (1 + 0.5 / 4 * sums) ** 0.75])


def test_rare_forms():
    cases = Cases()
    cases.add("TopK", np.uint8([0, 1, 127, 128, 200]), Fixed([2]), count=2)
    cases.add("MaxPool", cases.normal(1, 1, 4, 4), kernel_shape=[5, 5], strides=[2, 2])
    cases.check("linalg-on-tensors")


def test_bfloat16_outputs_have_a_reference():
    cases = Cases()
    cases.add("Cast", cases.normal(3), to=onnx.TensorProto.BFLOAT16)
    cases.check("linalg-on-tensors")


def test_wide_unsigned_integers_are_refused_where_the_sign_matters():
    cases = Cases()
    cases.add("PRelu", np.uint64([2**63]), Fixed([3], np.uint64))
    with pytest.raises(tms.LoweringError, match=r"onnx.PRelu .* wrong values .* uint64.* at node"):
        tms.compile(cases.model(), output_type="tosa")


def test_wide_unsigned_integers_elsewhere():
    cases = Cases()
    x, y = cases.name(np.uint32([4_000_000_000, 1])), Fixed([3, 31], np.uint32)
    cases.add("Less", x, y)
    for direction in ("LEFT", "RIGHT"):
        cases.add("BitShift", x, y, direction=direction)
    cases.check("linalg-on-tensors")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Det", {}),
        ("MaxPool", {"count": 2, "kernel_shape": [2, 2]}),
        ("SpaceToDepth", {"blocksize": 2, "mode": "CRD"}),
    ],
)
def test_forms_that_stock_gets_wrong_need_static_shapes(kind, options):
    cases = Cases(opset=onnx.defs.onnx_opset_version())
    cases.add(kind, cases.normal(2, 2, 4, 4), **options)
    cases.dynamic = {"v0": ["batch", 2, 4, 4]}
    with pytest.raises(tms.DynamicShapeError, match="'batch' is not pinned"):
        tms.compile(cases.model(), static=False)
