"""Sorts. The padding gets what sorts last, and stays behind its equals as the sort is stable."""

import math
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.ranges import limits
from torch_mlir_static.passes.pad.rules.reductions import reduced
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded, again_many
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where


def _last_in_padding(x: Padded, axis: int, descending: bool) -> Tensor:
    low, high = limits(x.dtype)
    return x.filled(low if descending else math.nan if x.tensor.is_float else high, [axis])


def in_order(x: Padded, axis: int, descending: bool = False) -> list[Padded]:
    """The sorted elements, and where each was."""
    tensor = _last_in_padding(x, axis, descending)
    types = [(tensor.shape, x.dtype), (tensor.shape, "si64")]
    operands = tensor, axis % max(x.rank, 1), descending
    return list(map(x.like, tensor.emit_many("sort", operands, types)))


@rule("sort sort.stable argsort argsort.stable")
def sort(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """sort(x) -> sort(x with NaN in its padding)"""
    return in_order(x, *options[-2:])[-len(node.results) :]


@rule("topk", scalars=True)
def top(node: Op, x: Padded, count: Dim, axis: int, largest: bool, _sorted: bool) -> list[Padded]:
    """topk(x, k) -> topk(x with -inf in its padding, the bound of k)"""
    x.scope.require(sizes.at_least(x.shape[axis], count))
    count = x.scope.size(sizes.minimum(count, most(x.shape[axis])))
    operands = _last_in_padding(x, axis, largest), most(count), axis, largest, True
    return again_many(node, [x.resized(axis, count)] * 2, *operands)


def _ranked(x: Padded, axis: int, place: Dim) -> list[Padded]:
    x.scope.require(sizes.both(sizes.at_least(place, 0), sizes.at_least(x.shape[axis] - 1, place)))
    return [shaping.window(part, axis, place, 1) for part in in_order(x, axis)]


@rule("kthvalue", scalars=True)
def kth_value(node: Op, x: Padded, k: Dim, axis: int, keep: bool) -> list[Padded]:
    """kthvalue(x, k) -> sort(x)[k - 1]"""
    shape = reduced(x, [axis % x.rank], keep)
    return [shaping.reshape(part, shape) for part in _ranked(x, axis, k - 1)]


@rule("median median.dim")
def median(node: Op, x: Padded, axis: int | None = None, keep: bool = False) -> list[Padded]:
    """median(x: [n]) -> the first NaN if there is one, else sort(x)[(n - 1) // 2]"""
    if axis is None:
        x, axis = shaping.flatten(x), 0
        if x.tensor.is_float:  # The median of nothing is NaN.
            x = x.like(x.filled(math.nan), [sizes.maximum(x.shape[0], 1)])
    axis %= x.rank
    value, place = _ranked(x, axis, sizes.maximum(x.shape[axis] - 1, 0) // 2)
    if x.tensor.is_float:
        nans = x.like(x.tensor.is_nan().to(INDEX)).filled(0, [axis])
        found, first = (part.unsqueeze(axis) for part in nans.max(axis))
        value = value.like(where(found < 1, value.tensor, math.nan))
        place = place.like(where(found < 1, place.tensor, first))
    shape = reduced(x, [axis], keep)
    return [shaping.reshape(part, shape) for part in (value, place)][: len(node.results)]
