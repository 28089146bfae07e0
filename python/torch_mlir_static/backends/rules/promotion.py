"""PyTorch's type promotion, spelled out as casts where torch-mlir's conversions would guess."""

from typing import Any

import numpy as np

from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, Stage, forms, rule
from torch_mlir_static.rewrite.dtypes import result_type, tensor_form
from torch_mlir_static.rewrite.tensor import (
    BOOL,
    Number,
    Operand,
    Tensor,
    as_array,
    is_float,
    where,
)

COMPARISONS = forms("eq ne lt le gt ge", "{}.Tensor", "{}.Scalar")


def as_tensor(node: Node, item: Operand, dtype: str) -> Tensor:
    return item.to(dtype) if isinstance(item, Tensor) else node.result.constant(item, dtype)


def _is_plain(item: Operand, dtype: str, node: Node) -> bool:
    """Whether torch-mlir can be trusted to use `item` as a value of `dtype`."""
    if isinstance(item, Tensor):
        return item.dtype == dtype
    if isinstance(item, bool) or dtype not in ("si32", "si64", "f16", "bf16", "f32"):
        return False
    if node.result.dtype == BOOL and isinstance(item, float):
        # torch-mlir compares in f64, where 0.1 is not the f32 0.1, and which TOSA does not have.
        return node.target.has(Feature.FLOAT64) and as_array(item, dtype).item() == item
    return is_float(dtype) or abs(item) < np.iinfo(np.int32).max


@rule(
    COMPARISONS
    + forms("add sub mul div remainder", "{}.Tensor", "{}.Scalar")
    + forms("bitwise_and bitwise_or bitwise_xor", "{}.Tensor")
    + "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar maximum minimum atan2",
    stage=Stage.TYPES,
    dynamic=True,
)
def promote(node: Node, x: Operand, y: Operand, *rest: Any) -> Tensor:
    """lt.Scalar(x: si64, 0.5) -> lt.Tensor(to(x, f32), literal(0.5))"""
    dtype = result_type(x, y) if node.result.dtype == BOOL else node.result.dtype
    if _is_plain(x, dtype, node) and _is_plain(y, dtype, node):
        node.decline("its operands have one type")
    operands = as_tensor(node, x, dtype), as_tensor(node, y, dtype)
    return node.result.emit(tensor_form(node.name), *operands, *rest)


@rule("where.self", stage=Stage.TYPES, dynamic=True)
def promote_choice(node: Node, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """where(c, x: f32, y: si64) -> where(c, x, to(y, f32))"""
    if x.dtype == y.dtype and condition.dtype == BOOL:
        node.decline("its operands have one type")
    return node.again(condition.to(BOOL), x.to(node.result.dtype), y.to(node.result.dtype))


@rule("sum sum.dim_IntList cumsum prod prod.dim_int reciprocal", stage=Stage.TYPES, dynamic=True)
def promote_input(node: Node, x: Tensor, *rest: Any) -> Tensor:
    """sum(x: si8) -> sum(to(x, si64))"""
    if x.dtype == node.result.dtype:
        node.decline("its operand has the type of its result")
    return node.again(x.to(node.result.dtype), *rest)


promote_function_input = promote_input.on(
    "sqrt rsqrt sigmoid exp expm1 log log1p log2 log10 logit tanh sin cos tan atan erf"
)
"""For the conversions that take unsigned bytes for signed there, or refuse integers."""


@rule("mm", stage=Stage.TYPES, dynamic=True)
def integer_product(node: Node, x: Tensor, y: Tensor) -> Tensor:
    """mm(x: ui8, y): si32, as from `_int_mm` -> mm(to(x, si32), to(y, si32))"""
    if (x.dtype, node.result.dtype) != ("ui8", "si32"):
        node.decline("it does not widen unsigned bytes")
    return node.again(x.to("si32"), y.to("si32"))


@rule("rsub.Scalar", stage=Stage.TYPES, dynamic=True)
def reversed_sub(node: Node, x: Tensor, y: Number, alpha: Number) -> Tensor:
    """rsub.Scalar(x: si64, 1.5) -> sub.Tensor(literal(1.5), to(x, f32))"""
    dtype = node.result.dtype
    if x.dtype == dtype == "f32":
        node.decline("it is all in f32")
    return as_tensor(node, y, dtype).binary("sub.Tensor", x.to(dtype), alpha)


@rule("threshold_backward", stage=Stage.TYPES, dynamic=True)
def threshold_gradient(node: Node, gradient: Tensor, x: Tensor, threshold: Number) -> Tensor:
    """threshold_backward(gradient, x, t) -> where(x <= t, 0, gradient), all in one type"""
    dtype = node.result.dtype
    return where(~(x.to(dtype) <= threshold), gradient.to(dtype), 0)


def _are_ordered(low: Any, high: Any) -> bool:
    """False for NaN too."""
    return bool((-np.inf if low is None else low) <= (np.inf if high is None else high))


@rule("clamp clamp.Tensor", stage=Stage.TYPES, dynamic=True)
def clamp(
    node: Node, x: Tensor, low: Operand | None, high: Operand | None, *, always: bool = False
) -> Tensor:
    """clamp(x, low, high) -> minimum(maximum(x, low), high), which also passes NaN on"""
    dtype = node.result.dtype
    if (
        x.dtype == dtype == "f32"
        and node.name == "clamp"
        and not always
        and _are_ordered(low, high)
    ):
        node.decline("it is in f32, with constant bounds in their order")
    x = x.to(dtype)
    for name, bound in ("maximum", low), ("minimum", high):
        x = x if bound is None else x.binary(name, as_tensor(node, bound, dtype))
    return x
