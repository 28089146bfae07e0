"""Ops that only move elements about."""

from typing import Any

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import diagonal_places, frames, take
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, cat


@rule("slice.Tensor", dynamic=True)
def slice_bounds(
    node: Node, x: Tensor, dim: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    """slice(x, dim, None, 3) -> slice(x, dim, 0, 3)"""
    if start is not None:
        node.decline("it has a start")
    return node.again(x, dim, 0, stop, step)


@rule("roll", keep=True, dynamic=True)
def roll(node: Node, x: Tensor, shifts: list[int], dims: list[int]) -> Tensor:
    """roll(x, 8) -> cat([x[-2:], x[:-2]]) for a size of 6, as torch-mlir does not wrap a shift"""
    if DYNAMIC in ([x.shape[dim] for dim in dims] or x.shape):
        node.decline("a dim that it rolls is dynamic")
    rolled = x if dims else x.flatten()
    for shift, dim in zip(shifts, dims or [0], strict=True):
        size = rolled.shape[dim]
        if cut := size and -shift % size:
            rolled = cat([rolled.slice(dim, cut, size), rolled.slice(dim, 0, cut)], dim)
    return rolled.reshape(*x.shape)


@rule("view", dynamic=True, scalars=True)
def dynamic_view(node: Node, x: Tensor, sizes: Any) -> Tensor:
    """view(x: [?,?,4], [-1, 4]) -> view(view(x, [-1]), [-1, 4])

    torch-mlir's linalg would pair the dynamic dims from the left, and take the other one to be 1.
    """
    if not isinstance(x, Tensor) or 1 in (x.rank, node.result.rank):
        node.decline("one side is flat already")
    if max(x.shape.count(DYNAMIC), node.result.shape.count(DYNAMIC)) < 2:
        node.decline("neither side has two dynamic dims")
    return node.again(x.reshape(DYNAMIC), sizes)


@rule("unfold")
def unfold(node: Node, x: Tensor, dim: int, size: int, step: int) -> Tensor:
    """unfold(x, dim, size, step) -> slices of x in rows of `step`; a gather if many overlap"""
    if not x.rank:
        return x.reshape(*node.result.shape)
    dim %= x.rank
    return frames(x, dim, node.result.shape[dim], size, step).movedim(dim + 1, -1)


@rule("diagonal")
def diagonal(node: Node, x: Tensor, offset: int, first: int, second: int) -> Tensor:
    """diagonal(x) -> index_select(flatten(x), [0, n + 1, 2n + 2...])

    torch-mlir's TOSA multiplies by a mask, which turns an infinity off the diagonal into NaN.
    """
    pair = [first % x.rank, second % x.rank]
    moved = x.permute([dim for dim in range(x.rank) if dim not in pair] + pair)
    merged = moved.reshape(*moved.shape[:-2], moved.shape[-2] * moved.shape[-1])
    return take(merged, -1, diagonal_places(x.shape[first], x.shape[second], offset))
