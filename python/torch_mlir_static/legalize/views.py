"""Ops that only move elements about."""

from typing import Any

import numpy as np

from torch_mlir_static.legalize.rules import ALL, LINALG, STABLEHLO, TOSA, Node, Rule
from torch_mlir_static.legalize.selection import places, take
from torch_mlir_static.legalize.tensor import DYNAMIC, Tensor, cat


def slice_bounds(
    node: Node, x: Tensor, dim: int, start: int | None, stop: int | None, step: int
) -> Tensor | None:
    """slice(x, dim, None, 3) -> slice(x, dim, 0, 3)"""
    return node.again(x, dim, 0, stop, step) if start is None else None


def roll(node: Node, x: Tensor, shifts: list[int], dims: list[int]) -> Tensor | None:
    """roll(x, 8) -> cat([x[-2:], x[:-2]]) for a size of 6, where stock would not wrap the shift"""
    if DYNAMIC in ([x.shape[dim] for dim in dims] or x.shape):
        return None
    rolled = x if dims else x.flatten()
    for shift, dim in zip(shifts, dims or [0], strict=True):
        size = rolled.shape[dim]
        if cut := size and -shift % size:
            rolled = cat([rolled.slice(dim, cut, size), rolled.slice(dim, 0, cut)], dim)
    return rolled.reshape(*x.shape)


def dynamic_view(node: Node, x: Tensor, sizes: Any) -> Tensor | None:
    """view(x: [?,?,4], [-1, 4]) -> view(view(x, [-1]), [-1, 4])

    Stock's linalg would pair the dynamic dims from the left, and take the other one to be 1.
    """
    if not isinstance(x, Tensor) or 1 in (x.rank, node.result.rank):
        return None
    if max(x.shape.count(DYNAMIC), node.result.shape.count(DYNAMIC)) < 2:
        return None
    return node.again(x.reshape(DYNAMIC), sizes)


def unfold(node: Node, x: Tensor, dim: int, size: int, step: int) -> Tensor:
    """unfold(x, dim, size, step) -> movedim(index_select(x, dim, the windows), last)"""
    if not x.rank:
        return x.reshape(*node.result.shape)
    dim %= x.rank
    windows = np.arange(node.result.shape[dim])[:, None] * step + np.arange(size)
    return take(x, dim, windows).movedim(dim + 1, -1)


def diagonal(node: Node, x: Tensor, offset: int, first: int, second: int) -> Tensor:
    """diagonal(x) -> index_select(flatten(x), [0, n + 1, 2n + 2...])

    Stock's TOSA multiplies by a mask, which turns an infinity off the diagonal into NaN.
    """
    pair = [first % x.rank, second % x.rank]
    moved = x.permute([dim for dim in range(x.rank) if dim not in pair] + pair)
    merged = moved.reshape(*moved.shape[:-2], moved.shape[-2] * moved.shape[-1])
    return take(merged, -1, np.diagonal(places(moved.shape[-2:]), offset))


RULES = (
    Rule("slice.Tensor", slice_bounds, TOSA, dynamic=True),
    Rule("roll", roll, ALL, keep=True, dynamic=True),
    Rule("view", dynamic_view, LINALG, dynamic=True),
    Rule("view", dynamic_view, LINALG, dynamic=True, scalars=True),
    Rule("unfold", unfold, STABLEHLO),
    Rule("diagonal", diagonal, TOSA | STABLEHLO),
)
