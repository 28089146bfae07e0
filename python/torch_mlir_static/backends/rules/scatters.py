"""The ops that write by index. Most come down to `writes.py`."""

import math
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules import indexing, windows, writes
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import Index, diagonal_places, take
from torch_mlir_static.rewrite.tensor import BOOL, DTYPE_CODES, INDEX, Operand, Tensor, cat, where

_MEAN, _MAXIMUM = 1, 2
"""Modes of `embedding_bag`."""


@rule("index_put index_put.hacked_twin _index_put_impl _unsafe_index_put.hacked_twin", keep=True)
def index_put(
    node: Node, x: Tensor, indices: list[Tensor | None], values: Tensor, adds: bool, *_: Any
) -> Tensor:
    """x[i] = v -> index_select(cat([x, v]), for each row: where it comes from)"""
    found = indexing.by_dim(indices)
    if found is None:
        return _put_by_mask(node, x, indices, values, adds)
    if not node.target.converts and not indexing.has_mask(indices):
        node.decline("it has no mask")
    if any(0 in index.shape for index in found.values()):
        return x
    subscript = indexing.Subscript(x, found)
    selected = [subscript.shape[axis] for axis in subscript.layout]
    values = values.to(x.dtype).reshape(*values.shape[max(values.rank - len(selected), 0) :])
    values = values.expand(selected).permute(np.argsort(subscript.layout).tolist())
    width = subscript.table.shape[1]
    updates = values.reshape(values.numel // width, width)
    if isinstance(subscript.rows, Tensor) and subscript.is_distinct():
        table = writes.write_distinct(subscript.table, subscript.rows, updates, adds)
    else:
        table = writes.write(node.target, subscript.table, subscript.rows, updates, adds)
    return table.reshape(*subscript.moved.shape).permute(np.argsort(subscript.order).tolist())


def _put_by_mask(
    node: Node, x: Tensor, indices: list[Tensor | None], values: Tensor, adds: bool
) -> Tensor:
    """x[mask] = v -> where(mask, v[cumsum(mask) - 1], x), in which no size depends on the mask"""
    *skipped, mask = indices
    if mask is None or mask.dtype != BOOL or any(index is not None for index in skipped):
        node.decline("its mask is not constant, and stands beside other indices")
    rest = x.rank - len(skipped) - mask.rank
    values = values.to(x.dtype)
    if not values.numel:
        return x
    axis = values.rank - rest - 1  # The one that runs over what the mask selects.
    if axis >= 0 and values.shape[axis] == 1:
        values = values.reshape(*values.resized(axis, *[1] * mask.rank))
    elif axis >= 0:
        ones = mask.to(INDEX).flatten()
        turn = (ones.emit("cumsum", ones, 0, DTYPE_CODES[INDEX]) - 1).binary("maximum", 0)
        turn = turn.binary("minimum", values.shape[axis] - 1)
        values = take(values, axis, turn.reshape(*mask.shape))
    values = values.reshape(*values.shape[max(values.rank - x.rank, 0) :])
    return where(mask.reshape(*mask.shape, *[1] * rest), x + values if adds else values, x)


def _flat_updates(x: Tensor, dim: int, index: Tensor, source: Operand) -> tuple[Index, Tensor]:
    source = source if isinstance(source, Tensor) else x.full(index.shape, source)
    for axis, size in enumerate(index.shape):
        source = source.slice(axis, 0, size)
    rows = indexing.flat_index(indexing.coordinates(index, dim, x.rank), x.shape, x)
    return rows, source.reshape(index.numel, 1)


@rule("scatter.src scatter_add")
def scatter(node: Node, x: Tensor, dim: int, index: Tensor, source: Operand) -> Tensor:
    """scatter(x, dim, i, v) -> as index_put on the flat tensor"""
    if not x.rank:
        node.decline("its operand is 0-d")
    rows, updates = _flat_updates(x, dim, index, source)
    flat = writes.write(node.target, x.reshape(x.numel, 1), rows, updates, "add" in node.name)
    return flat.reshape(*x.shape)


@rule("scatter_reduce.two scatter.reduce")
def scatter_reduce(
    node: Node, x: Tensor, dim: int, index: Tensor, source: Tensor, kind: str, with_x: bool = True
) -> Tensor:
    """scatter_reduce(x, dim, i, v, "amax") -> for each element: amax(what lands on it)"""
    if not x.rank or x.dtype == BOOL:
        node.decline("its operand is 0-d or bool")
    kind = {"add": "sum", "multiply": "prod"}.get(kind, kind)
    rows, updates = _flat_updates(x, dim, index, source)
    return writes.reduce(x.reshape(x.numel, 1), rows, updates, kind, with_x).reshape(*x.shape)


@rule("slice_scatter")
def slice_scatter(
    node: Node, x: Tensor, part: Tensor, dim: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    """slice_scatter(x, v, 2:4) -> cat([x[:2], v, x[4:]])"""
    size, part = x.shape[dim], part.to(x.dtype)
    start, stop, _ = slice(start, stop).indices(size)
    if step == 1:
        return cat([x.slice(dim, 0, start), part, x.slice(dim, max(start, stop), size)], dim)
    source = np.arange(size)
    source[start:stop:step] = size + np.arange(part.shape[dim])
    return take(cat([x, part], dim), dim, source)


@rule("diagonal_scatter")
def diagonal_scatter(
    node: Node, x: Tensor, part: Tensor, offset: int, first: int, second: int
) -> Tensor:
    """diagonal_scatter(x, v) -> as index_put on the two dims, merged"""
    pair = [first % x.rank, second % x.rank]
    order = pair + [dim for dim in range(x.rank) if dim not in pair]
    moved, rows = x.permute(order), diagonal_places(x.shape[first], x.shape[second], offset)
    updates = part.to(x.dtype).movedim(-1, 0).reshape(rows.size, part.numel // rows.size)
    table = moved.reshape(math.prod(moved.shape[:2]), updates.shape[1])
    table = writes.write(node.target, table, rows, updates, False)
    return table.reshape(*moved.shape).permute(np.argsort(order).tolist())


@rule("col2im", keep=True)
def fold_columns(node: Node, x: Tensor, size: list[int], *options: list[int]) -> Tensor:
    """col2im(x) -> along each axis, a sum of the blocks, each shifted to its place"""
    kernel, dilation, padding, stride = options
    axes = list(zip(kernel, dilation, stride, padding, padding, strict=True))
    return windows.overlap_add(x, size, axes).reshape(*node.result.shape)


@rule("max_unpool2d max_unpool3d")
def max_unpool(node: Node, x: Tensor, index: Tensor, *_: Any) -> Tensor:
    """max_unpool(x, i) -> scatter(zeros, the last dim, i, x), with each image flat"""
    planes = math.prod(x.shape[: -int(node.name[-2])])
    x, index = (item.reshape(planes, item.numel // planes) for item in (x, index))
    zeros = x.full((planes, node.result.numel // planes), 0)
    return zeros.emit("scatter.src", zeros, 1, index, x).reshape(*node.result.shape)


@rule("embedding_bag.padding_idx")
def embedding_bag(
    node: Node, table: Tensor, index: Tensor, offsets: Tensor, _: bool, mode: int, *rest: Any
) -> list[Tensor]:
    """embedding_bag(table, i, offsets) -> zeros[the bag of each i] += table[i]"""
    _sparse, weights, has_last_offset, padding = rest
    if any(result.is_used for result in node.results[1:]):
        node.decline("it gives its bags")
    count, turns = node.result.shape[0], index.iota(index.numel)
    starts = offsets.to(INDEX)
    bags = (turns.unsqueeze(1) >= starts.slice(0, 0, count)).to(INDEX).sum(1) - 1
    if padding is not None:  # What belongs to no bag goes to a spare one.
        bags = where(~index.eq(padding % table.shape[0]), bags, count)
    if has_last_offset:
        bags = where(turns < starts.slice(0, count, count + 1), bags, count)
    rows = take(table, 0, index)
    rows = rows if weights is None else rows * weights.unsqueeze(1)
    sizes = writes.hits(count, bags).to(table.dtype).sum(1).unsqueeze(1)
    if mode == _MAXIMUM:
        total = where(sizes > 0, writes.arrivals(count, bags, rows, -math.inf).max(1)[0], 0)
    else:
        zeros = table.full(node.result.resized(0, count + 1), 0)
        total = writes.write(node.target, zeros, bags, rows, True).slice(0, 0, count)
    return [total / sizes.binary("maximum", 1) if mode == _MEAN else total, *node.results[1:]]
