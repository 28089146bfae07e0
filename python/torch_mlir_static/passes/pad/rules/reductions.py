"""Reductions and scans: the padding gets the op's identity, and a mean divides by the true size."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.ranges import limits
from torch_mlir_static.passes.pad.sizes import Dim
from torch_mlir_static.passes.pad.values import (
    VANISHING,
    Op,
    Padded,
    Shape,
    again,
    again_many,
    extents,
)
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.tensor import Number, Tensor, working_float


def axes_of(x: Padded, dims: Any) -> list[int]:
    """None and the empty list stand for all."""
    chosen = [dims] if isinstance(dims, int) else dims or range(x.rank)
    return sorted({axis % x.rank for axis in chosen}) if x.rank else []


def reduced(x: Padded, axes: Sequence[int], keep: bool) -> Shape:
    return tuple(1 if a in axes else dim for a, dim in enumerate(x.shape) if keep or a not in axes)


def _reduce(node: Op, x: Padded, identity: Number, dims: Any, keep: bool) -> list[Padded]:
    axes = axes_of(x, dims)
    return again_many(node, [reduced(x, axes, keep)] * len(node.results), x.filled(identity, axes))


@rule("sum prod any all nansum count_nonzero", scalars=True)
def over_all(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """sum(x) -> sum(x with 0 in its padding)"""
    dims = options[0] if node.name in ("nansum", "count_nonzero") else None
    keep = node.name == "nansum" and options[1]
    return _reduce(node, x, node.name in ("prod", "all"), dims, keep)


@rule(
    "sum.dim_IntList prod.dim_int count_nonzero.dim_IntList "
    + forms("any all", "{}.dim", "{}.dims")
)
def over_some(node: Op, x: Padded, dims: Any, keep: bool = False, *_: Any) -> list[Padded]:
    """all(x, 1) -> all(x with True in its padding, 1)"""
    if dims == [] and node.name.endswith(".dims"):
        return [again(node, x.shape)]
    return _reduce(node, x, node.name.startswith(("prod", "all")), dims, keep)


@rule("amax amin max min max.dim min.dim argmax argmin")
def extreme(node: Op, x: Padded, dims: Any = None, keep: bool = False) -> list[Padded]:
    """amax(x) -> amax(x with -inf in its padding). Of equal elements the first wins, a true one."""
    for axis in axes_of(x, dims):
        x.scope.require(sizes.at_least(x.shape[axis], 1))
    identity = limits(x.dtype)["min" in node.name]
    if dims is None and node.name.startswith("arg") and x.rank > 1:
        place = again(node, (), shaping.flatten(x).filled(identity), 0, False)
        return [shaping.reshape(place, reduced(x, range(x.rank), keep))]
    return _reduce(node, x, identity, dims, keep)


@rule("logsumexp")
def log_sum_exp(node: Op, x: Padded, dims: list[int], keep: bool) -> list[Padded]:
    """logsumexp(x) -> logsumexp(x with -inf in its padding)"""
    return _reduce(node, x.to(node.result.dtype), -math.inf, dims, keep)


@rule("linalg_vector_norm linalg_norm norm.ScalarOpt_dim norm.Scalar")
def norm(
    node: Op, x: Padded, order: Any, dims: Any = None, keep: bool = False, *_: Any
) -> list[Padded]:
    """vector_norm(x, p) -> the same of x with 0 in its padding, or infinity for a negative p"""
    axes = axes_of(x, dims)
    if node.name == "linalg_norm" and order is not None and len(axes) > 1:
        node.refuse("of the norms of a matrix, only Frobenius's has a rule")
    order, shape = 2 if order is None else order, reduced(x, axes, keep)
    tensor = x.to(node.result.dtype).filled(math.inf if order < 0 else 0, axes)
    operands = tensor, order, axes, keep, None
    return [
        x.like(tensor.emit("linalg_vector_norm", *operands, shape=extents(x.scope, shape)), shape)
    ]


def widened(x: Padded, dtype: str | None = None) -> Padded:
    """`x` in the type that PyTorch sums it in."""
    return x.to(working_float(dtype or x.dtype))


def average(x: Padded, axes: Sequence[int], correction: float = 0) -> Tensor:
    """The mean over `axes`, which stay as dims of size 1."""
    tensor, shape = x.filled(0, axes), extents(x.scope, reduced(x, axes, keep=True))
    total = tensor.emit("sum.dim_IntList", tensor, list(axes), True, None, shape=shape)
    count: Dim = sizes.product(x.shape[axis] for axis in axes)
    divisor = x.scope.tensor(count, x.dtype)
    return total / ((divisor - correction).binary("maximum", 0) if correction else divisor)


def moments(x: Padded, axes: Sequence[int], correction: float = 0) -> tuple[Tensor, Tensor]:
    """The variance and the mean."""
    center = average(x, axes)
    gaps = x.tensor - center
    return average(x.like(gaps * gaps), axes, correction), center


def _as_results(node: Op, x: Padded, shape: Shape, tensors: Sequence[Tensor]) -> list[Padded]:
    return [
        x.like(tensor.to(result.dtype).reshape(*extents(x.scope, shape)), shape)
        for tensor, result in zip(tensors, node.results, strict=False)
    ]


@rule("mean mean.dim")
def mean(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """mean(x: [n]) -> sum(x with 0 in its padding) / n"""
    dims, keep = options[:2] if node.name == "mean.dim" else (None, False)
    axes = axes_of(x, dims)
    if not x.varying(axes):
        return [again(node, reduced(x, axes, keep))]
    found = average(widened(x, node.result.dtype), axes)
    return _as_results(node, x, reduced(x, axes, keep), [found])


@rule(forms("var std var_mean std_mean", "{}", "{}.dim", "{}.correction"))
def variance(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """var(x: [n]) -> sum((x - mean(x))² with 0 in its padding) / (n - 1)"""
    dims, correction, keep = options if len(options) == 3 else (None, options[0], False)
    axes = axes_of(x, dims)
    if not x.varying(axes):
        return again_many(node, [reduced(x, axes, keep)] * len(node.results))
    spread, center = moments(widened(x), axes, 1 if correction is None else correction)
    spread = spread.unary("sqrt") if node.name.startswith("std") else spread
    return _as_results(node, x, reduced(x, axes, keep), [spread, center])


@rule("softmax.int _softmax log_softmax.int _log_softmax _safe_softmax")
def softmax(node: Op, x: Padded, axis: int, _option: Any) -> Padded:
    """softmax(x) -> softmax(x with -inf in its padding)"""
    x = x if x.tensor.is_float else x.to(node.result.dtype)
    result = again(node, x.shape, x.filled(-math.inf, [axis]))
    if "log" in node.name or not x.varying([axis]) or sizes.least(x.shape[axis]) < 1:
        return result
    return replace(result, fills={axis % x.rank: VANISHING})


@rule("cumsum cumprod cummax cummin logcumsumexp")
def scan(node: Op, x: Padded, axis: int, *_: Any) -> list[Padded]:
    """cumsum(x) -> cumsum(x with 0 in its padding), which no true element follows"""
    return again_many(node, [x.shape] * len(node.results), x.filled(0, [axis]))
