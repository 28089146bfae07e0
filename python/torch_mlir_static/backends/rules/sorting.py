"""Ops that come down to a sort. Each back end's is stable, or is made so."""

import math

import numpy as np

from torch_mlir_static.ir import literals
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, cat, where

MAX_COMPARISONS = 1 << 22
"""A rule compares each of some elements with each of others only up to this many times."""

_MAX_SELECTED = 8
"""torch-mlir's TOSA sorts floats by selection, with some 25 ops for each place of the row."""


def _sorted(x: Tensor, dim: int, descending: bool = False) -> list[Tensor]:
    return x.emit_many("sort", (x, dim, descending), [(x.shape, x.dtype), (x.shape, "si64")])


@rule("sort.stable")
def stable_sort(
    node: Node, x: Tensor, _stable: bool | None, dim: int, descending: bool
) -> list[Tensor]:
    """sort.stable(x) -> sort(x)"""
    return _sorted(x, dim, descending)


@rule("topk")
def top_in_any_order(
    node: Node, x: Tensor, k: int, dim: int, largest: bool, is_sorted: bool
) -> list[Tensor]:
    """topk(x, sorted=False) -> topk(x, sorted=True), which torch-mlir decomposes"""
    if is_sorted:
        node.decline("it is sorted")
    types = [(result.shape, result.dtype) for result in node.results]
    return x.emit_many("topk", (x, k, dim, largest, True), types)


@rule("kthvalue")
def kth_value(node: Node, x: Tensor, k: int, dim: int, _keep: bool) -> list[Tensor]:
    """kthvalue(x, k) -> sort(x)[k - 1]"""
    x = x.reshape(*x.shape or (1,))
    return [part.slice(dim, k - 1, k).reshape(*node.result.shape) for part in _sorted(x, dim)]


@rule("median median.dim")
def median(node: Node, x: Tensor, dim: int | None = None, keep: bool = False) -> list[Tensor]:
    """median(x) -> the first NaN if there is one, else kthvalue(x, (n + 1) // 2)"""
    if not x.numel:
        node.decline("its operand is empty")
    x, dim = (x, dim) if dim is not None and x.rank else (x.flatten(), 0)
    middle = (x.shape[dim] + 1) // 2
    if not x.is_float:
        return kth_value(node, x, middle, dim, keep)[: len(node.results)]
    nans = x.is_nan()
    value, place = kth_value(node, where(~nans, x, 0), middle, dim, keep)
    count, first = (part.reshape(*value.shape) for part in nans.to(INDEX).max(dim))
    found = [where(count < 1, value, float("nan")), where(count < 1, place, first)]
    return found[: len(node.results)]


@rule("sort")
def sort_by_comparisons(node: Node, x: Tensor, dim: int, descending: bool) -> list[Tensor]:
    """sort(x) -> a count of the elements that come before each; a bitonic network for long rows"""
    if not x.rank or not x.numel or (x.is_float and x.shape[dim] <= _MAX_SELECTED):
        node.decline("its rows are empty, or a few floats")
    rows = x.movedim(dim, -1)
    find = _by_counting if x.numel * x.shape[dim] <= MAX_COMPARISONS else _by_network
    places = find(rows, descending).movedim(-1, dim).to("si64")
    return [x.emit("gather", x, dim, places, False), places]


def _comes_first(a: Tensor, b: Tensor, wins_ties: Tensor, descending: bool) -> Tensor:
    """NaN is the largest number."""
    a, b = (b, a) if descending else (a, b)
    if not a.is_float:
        return (a < b) | (a.eq(b) & wins_ties)
    return (a < b) | (a.eq(b) & wins_ties) | (b.is_nan() & (~a.is_nan() | wins_ties))


def _by_counting(rows: Tensor, descending: bool) -> Tensor:
    order = rows.iota(rows.shape[-1])
    is_earlier = order < order.unsqueeze(1)
    is_before = _comes_first(rows.unsqueeze(-2), rows.unsqueeze(-1), is_earlier, descending)
    ranks = is_before.to(INDEX).sum(-1)
    return where(ranks.unsqueeze(-2).eq(order.unsqueeze(1)), order, 0).sum(-1)


def _by_network(rows: Tensor, descending: bool) -> Tensor:
    """Each row is filled up to a power of two with elements that come last."""
    shape, size = rows.shape, rows.shape[-1]
    count = rows.numel // size
    rows = rows.reshape(count, size)
    width = 1 << (size - 1).bit_length()
    if rows.is_float:
        last = -math.inf if descending else math.nan
    else:
        limits = np.iinfo(literals.numpy_dtype(rows.dtype) or np.int64)
        last = limits.min if descending else limits.max
    keys = cat([rows, rows.full((count, width - size), last)], 1) if width > size else rows
    places = rows.iota(width).expand((count, width))
    for level in range(width.bit_length() - 1):
        for step in range(level, -1, -1):
            keys, places = _exchange(keys, places, 1 << step, step == level, descending)
    return places.reshape(count, width).slice(1, 0, size).reshape(*shape)


def _exchange(
    keys: Tensor, places: Tensor, gap: int, mirrors: bool, descending: bool
) -> list[Tensor]:
    """Order each pair that is `gap` apart or, if it `mirrors`, each across a block's middle."""

    def turned(x: Tensor) -> Tensor:
        return x.emit("flip", x, [1]) if mirrors and gap > 1 else x

    blocks = [x.reshape(x.numel // (2 * gap), 2 * gap) for x in (keys, places)]
    pairs = [(x.slice(1, 0, gap), turned(x.slice(1, gap, 2 * gap))) for x in blocks]
    stays = _comes_first(*pairs[0], pairs[1][0] < pairs[1][1], descending)
    return [cat([where(stays, a, b), turned(where(stays, b, a))], 1) for a, b in pairs]
