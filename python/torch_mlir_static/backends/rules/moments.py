"""Variances and norms in f32. torch-mlir's own decompositions go through f64, or lose accuracy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch_mlir_static.rewrite import DeclinedError, Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor

_TINY = 1e-37
_BLOCK = 4096
"""A longer sum adds blocks first: one running f32 total stops growing accurately."""


@dataclass(frozen=True)
class Moments:
    """Each keeps the dims that it sums over, with size 1."""

    mean: Tensor
    centred: Tensor
    squares: Tensor
    """The sum of the squares of `centred`."""
    count: int

    @staticmethod
    def of(x: Tensor, dims: Sequence[int] | None) -> "Moments":
        """Where the mean is large beside the spread, its rounding error is not small beside that.

        So the mean of what it leaves is taken off too.
        """
        dims = sorted({dim % x.rank for dim in dims or range(x.rank)}) if x.rank else []
        if not x.is_float or any(x.shape[dim] in (0, DYNAMIC) for dim in dims):
            raise DeclinedError("it is over a dynamic or empty dim, or over no floats")
        x, count = x.to_working_float(), math.prod(x.shape[d] for d in dims)
        rough = _sum(x, dims) * (1 / count)
        rest = x - rough
        error = _sum(rest, dims) * (1 / count)
        centred = rest - error
        return Moments(rough + error, centred, _sum(centred * centred, dims), count)

    def variance(self, correction: float) -> Tensor:
        return self.squares * (
            1 / (self.count - correction) if self.count > correction else math.inf
        )

    def inverse_deviation(self, epsilon: float) -> Tensor:
        return (self.variance(0) + epsilon).unary("rsqrt")


def _sum(x: Tensor, dims: Sequence[int]) -> Tensor:
    for dim in reversed(dims):
        size = x.shape[dim]
        if size > _BLOCK and DYNAMIC not in x.shape:
            blocks = -(-size // _BLOCK)
            length = -(-size // blocks)
            x = x.pad(dim, 0, blocks * length - size).reshape(*x.resized(dim, blocks, length))
            x = x.sum(dim + 1)
        x = x.emit("sum.dim_IntList", x, [dim], True, None, shape=x.resized(dim, 1))
    return x


def _as_results(node: Node, *tensors: Tensor) -> list[Tensor]:
    return [
        new.reshape(*old.shape).to(old.dtype) if old.is_used else old
        for old, new in zip(node.results, tensors, strict=False)
    ]


@rule("var.dim var.correction var_mean.dim var_mean.correction", keep=True, dynamic=True)
def variance(
    node: Node, x: Tensor, dims: list[int] | None, correction: float | None, _keep: bool
) -> list[Tensor]:
    """var(x) -> c = x - mean(x); c -= mean(c); sum(c * c) / (n - correction)"""
    if node.result.shape.count(DYNAMIC) > 1:
        node.decline("its result has several dynamic dims")
    moments = Moments.of(x, dims)
    return _as_results(
        node, moments.variance(1 if correction is None else correction), moments.mean
    )


@rule("std std.dim std.correction", keep=True)
def deviation(node: Node, x: Tensor, *options: Any) -> Tensor:
    """std(x) -> p = max(|c|); p * sqrt(var(c / p)) for the centred c, whose squares may overflow"""
    dims, correction, _keep = options if len(options) == 3 else (None, options[0], False)
    moments, dims = Moments.of(x, dims), list(dims or range(x.rank)) if x.rank else []
    sizes = abs(moments.centred)
    peak = sizes.emit("amax", sizes, dims, True, shape=moments.mean.shape) if dims else sizes
    peak = peak.binary("maximum", _TINY)
    shares = sizes / peak
    scaled = replace(moments, squares=_sum(shares * shares, sorted(d % x.rank for d in dims)))
    spread = scaled.variance(1 if correction is None else correction).unary("sqrt")
    return _as_results(node, spread * peak)[0]


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None, trailing: int = 0) -> Tensor:
    """`trailing` dims of `x` follow those of `weight` and `bias`."""

    def placed(item: Tensor) -> Tensor:
        return item.to(x.dtype).reshape(*item.shape, *[1] * trailing)

    x = x if weight is None else x * placed(weight)
    return x if bias is None else x + placed(bias)


@rule("native_layer_norm", keep=True, dynamic=True)
def layer_norm(
    node: Node, x: Tensor, shape: list[int], weight: Any, bias: Any, epsilon: float
) -> list[Tensor]:
    """layer_norm(x) -> centred(x) * rsqrt(var(x) + epsilon) * weight + bias"""
    moments = Moments.of(x, range(-len(shape), 0))
    scale = moments.inverse_deviation(epsilon)
    return _as_results(node, _affine(moments.centred * scale, weight, bias), moments.mean, scale)


@rule("native_group_norm", keep=True)
def group_norm(node: Node, x: Tensor, weight: Any, bias: Any, *options: Any) -> list[Tensor]:
    """group_norm(x) -> layer_norm(each group), then the weight and bias of each channel"""
    *_, groups, epsilon = options
    if not x.numel:
        node.decline("its operand is empty")
    moments = Moments.of(x.reshape(x.shape[0], groups, x.numel // x.shape[0] // groups), [2])
    scale = moments.inverse_deviation(epsilon)
    normal = (moments.centred * scale).reshape(*x.shape)
    return _as_results(node, _affine(normal, weight, bias, x.rank - 2), moments.mean, scale)


@rule("instance_norm", keep=True, dynamic=True)
def instance_norm(node: Node, x: Tensor, weight: Any, bias: Any, *options: Any) -> list[Tensor]:
    """instance_norm(x) -> layer_norm(each channel), then its weight and bias"""
    mean, variance, uses_input, _momentum, epsilon, _cudnn = options
    if x.rank < 3:
        node.decline("it has no batch of channels")
    if uses_input:
        moments = Moments.of(x, range(2, x.rank))
        normal = moments.centred * moments.inverse_deviation(epsilon)
    else:  # torch-mlir's decomposition would use the input's statistics all the same.
        centred = _affine(x, None, -mean, x.rank - 2)
        normal = _affine(centred, (variance + epsilon).unary("rsqrt"), None, x.rank - 2)
    return _as_results(node, _affine(normal, weight, bias, x.rank - 2))
