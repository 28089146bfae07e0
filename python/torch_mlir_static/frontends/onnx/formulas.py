"""Operators whose arithmetic stock gets wrong, said with those that it gets right.

Each rule gives operators to which it no longer applies, since they are visited in turn.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import inference, protos
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values, known
from torch_mlir_static.ir import literals

_ADDING_UP = {
    *("AveragePool", "CumSum", "Det", "GlobalAveragePool", "GlobalLpPool", "LRN", "LpPool"),
    *("LpNormalization", "MeanVarianceNormalization", "ReduceL1", "ReduceL2", "ReduceLogSum"),
    *("ReduceLogSumExp", "ReduceMean", "ReduceSum", "ReduceSumSquare"),
}
"""Operators with a sum inside that may not fit 16 bits, though their result does."""
_MAX_LRN_SIZE = 1024


def in_float32(node: Node) -> Values:
    """A sum of 16-bit floats, in 32 bits as onnxruntime has it."""
    if node.kind not in _ADDING_UP or node.tensor(0).dtype not in ("f16", "bf16"):
        raise UnknownError
    wide = _cast(node, node.operands[0], "f32")
    return [_cast(node, _again(node, wide, *node.operands[1:]), node.tensor(0).dtype)]


def _again(node: Node, *operands: ir.Value) -> ir.Value:
    return node.emit(node.kind, *operands, **node.attributes)


def _cast(node: Node, value: ir.Value, dtype: str | None) -> ir.Value:
    return node.emit("Cast", value, to=protos.code_of(known(dtype)))


def _like_input(node: Node, number: float) -> ir.Value:
    dtype = known(literals.numpy_dtype(node.tensor(0).dtype))
    return node.value(np.array(number).astype(dtype))


def _gemm(node: Node) -> Values:
    """Stock knows only matrices, forgets `alpha` without a bias, and adds a NaN times 0."""
    alpha, beta = (node.attributes.get(name, 1.0) for name in ("alpha", "beta"))
    rank, is_integer = len(node.shape()), node.tensor(0).is_integer
    is_plain = beta != 0 if node.has(2) else alpha == 1 and len(node.operands) == 2
    if rank == 2 and is_plain and not is_integer:
        raise UnknownError
    inference.infer(node)  # An error should name this operator, not one of its parts.
    if is_integer and (alpha % 1 or beta % 1):
        return node.refuse("it scales integers by a fraction")
    a, b = node.operands[:2]
    if node.attributes.get("transA") and rank > 1:
        a = node.emit("Transpose", a, perm=[*range(rank - 2), rank - 1, rank - 2])
    if node.attributes.get("transB"):
        b = node.emit("Transpose", b, perm=[1, 0])

    def scaled(value: ir.Value, factor: float) -> ir.Value:
        return value if factor == 1 else node.emit("Mul", value, _like_input(node, factor))

    y = scaled(node.emit("MatMul", a, b), alpha)
    return [node.emit("Add", y, scaled(node.operands[2], beta)) if node.has(2) and beta else y]


def _matmul(node: Node) -> Values:
    """The back ends lack the product of a vector and a batch of matrices."""
    ranks = len(node.shape(0)), len(node.shape(1))
    if min(ranks) != 1 or max(ranks) < 3:
        raise UnknownError
    inference.infer(node)
    a, b = node.operands
    if ranks[0] == 1:
        return [node.emit("Squeeze", _again(node, node.emit("Unsqueeze", a, [0]), b), [-2])]
    return [node.emit("Squeeze", _again(node, a, node.emit("Unsqueeze", b, [1])), [-1])]


def _in_pairs(node: Node) -> Values:
    """Stock gives the steps between three or more operands the wrong shapes."""
    if len(node.operands) < 3:
        raise UnknownError
    return [reduce(lambda a, b: _again(node, a, b), node.operands)]


def _mean(node: Node) -> Values:
    count = _like_input(node, len(node.operands))
    return [node.emit("Div", node.emit("Sum", *node.operands), count)]


def _reduce_mean(node: Node) -> Values:
    """PyTorch has no mean of integers."""
    if not node.tensor(0).is_integer:
        raise UnknownError
    total = node.emit("ReduceSum", *node.operands, **node.attributes)
    count = node.emit("Size", node.operands[0]), node.emit("Max", node.emit("Size", total), 1)
    return [node.emit("Div", total, _cast(node, node.emit("Div", *count), node.tensor(0).dtype))]


def _reduce_log_sum_exp(node: Node) -> Values:
    """The largest value is taken out first, or `Exp` would overflow."""
    if node.tensor(0).is_integer or node.tensor(0).count == 0:
        raise UnknownError
    x, *axes = node.operands
    largest = node.emit("ReduceMax", x, *axes, **{**node.attributes, "keepdims": 1})
    is_finite = node.emit("Less", node.emit("Abs", largest), _like_input(node, np.inf))
    shift = node.emit("Where", is_finite, largest, _like_input(node, 0))
    powers = node.emit("Exp", node.emit("Sub", x, shift))
    logs = node.emit("Log", node.emit("ReduceSum", powers, *axes, **node.attributes))
    return [node.emit("Add", logs, node.emit("Reshape", shift, node.emit("Shape", logs)))]


def _pow(node: Node) -> Values:
    """A fractional power of an integer is truncated, where stock rounds it."""
    exponent = node.tensor(1)
    is_whole = exponent.is_integer or (
        exponent.constant is not None and (exponent.constant == exponent.constant.round()).all()
    )
    if is_whole or not node.tensor(0).is_integer:
        raise UnknownError
    power = _again(node, *(_cast(node, operand, "f64") for operand in node.operands))
    return [_cast(node, power, node.tensor(0).dtype)]


def _lrn(node: Node) -> Values:
    """Stock centres a window of even size on the wrong side."""
    inference.infer(node)
    x, size = node.operands[0], node.attribute("size")
    if not 0 < size <= _MAX_LRN_SIZE:
        return node.refuse(f"its size is not between 1 and {_MAX_LRN_SIZE}")
    squares = node.emit("Pad", node.emit("Mul", x, x), [(size - 1) // 2, size // 2], None, [1])
    ends = [*range(1 - size, 0), np.iinfo(np.int64).max]
    windows = [node.emit("Slice", squares, [n], [end], [1]) for n, end in enumerate(ends)]
    alpha = _like_input(node, node.attributes.get("alpha", 1e-4) / size)
    scale = node.emit("Mul", node.emit("Sum", *windows), alpha)
    scale = node.emit("Add", scale, _like_input(node, node.attributes.get("bias", 1)))
    beta = _like_input(node, node.attributes.get("beta", 0.75))
    return [node.emit("Div", x, node.emit("Pow", scale, beta))]


def _top_k(node: Node) -> Values:
    """The back ends sort bytes as if they had a sign."""
    if node.tensor(0).dtype != "ui8":
        raise UnknownError
    operands = [_cast(node, node.operands[0], "si32"), *node.operands[1:]]
    best, places = node.emit_many(node.kind, 2, operands, node.attributes)
    return [_cast(node, best, "ui8"), places]


FORMULAS: dict[str, Callable[[Node], Values]] = {
    "Gemm": _gemm,
    "LRN": _lrn,
    "MatMul": _matmul,
    "Max": _in_pairs,
    "Mean": _mean,
    "Min": _in_pairs,
    "Pow": _pow,
    "ReduceLogSumExp": _reduce_log_sum_exp,
    "ReduceMean": _reduce_mean,
    "Sum": _in_pairs,
    "TopK": _top_k,
}
