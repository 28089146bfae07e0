"""Writing by index, turned round: each row of the result gathers the rows that land on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.backends.rules import indexing
from torch_mlir_static.backends.rules.indexing import Index
from torch_mlir_static.backends.rules.sorting import MAX_COMPARISONS
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.selection import places, scan_shifts, take
from torch_mlir_static.rewrite.tensor import (
    BOOL,
    DTYPE_CODES,
    INDEX,
    Number,
    Operand,
    Tensor,
    cat,
    where,
)

_MEAN, _MAXIMUM = 1, 2
"""Modes of `embedding_bag`."""


def write(node: Node, table: Tensor, rows: Index, updates: Tensor, adds: bool) -> Tensor:
    """`table[rows] = updates`, or `+=`, for 2-d tensors. Of two plain writes, the later wins."""
    size, count = table.shape[0], updates.shape[0]
    if isinstance(rows, Tensor):
        work = count * (table.numel if adds else size)
        native = node.target.has(Feature.SCATTER) or work > MAX_COMPARISONS
    else:
        work = table.numel * int(np.bincount(rows.ravel()).max()) if adds else 0
        native = node.target.has(Feature.SCATTER_ADD) and work > MAX_COMPARISONS
    if native:
        index = rows if isinstance(rows, Tensor) else table.constant(rows, INDEX)
        put = _put if node.target.has(Feature.SCATTER_ADD) else _put_once_each
        return put(table, index.flatten(), updates, adds)
    if adds:
        return table + _arrivals(size, rows, updates, 0).sum(1)
    if isinstance(rows, Tensor):
        writers = where(_hits(size, rows), rows.iota(count) + size, rows.iota(size).unsqueeze(1))
        return take(cat([table, updates], 0), 0, writers.max(1)[0])
    source = np.arange(size)
    np.maximum.at(source, rows.ravel(), size + np.arange(count))
    return take(cat([table, updates], 0), 0, source)


def _put(table: Tensor, rows: Tensor, updates: Tensor, adds: bool) -> Tensor:
    return final(table.emit("index_put.hacked_twin", table, [rows.to("si64")], updates, adds))


def _put_once_each(table: Tensor, rows: Tensor, updates: Tensor, adds: bool) -> Tensor:
    """For a scatter that is undefined where a row is hit twice, and cannot add.

    The updates are sorted by row. The last of each run stands for it; the others go to spare rows.
    """
    size, count = table.shape[0], rows.numel
    rows, order = rows.emit_many("sort", (rows, 0, False), [((count,), INDEX), ((count,), "si64")])
    updates = take(updates, 0, order)
    if adds:
        for shift in scan_shifts(count):
            is_same_run = rows.eq(rows.pad(0, shift, -shift, -1)).unsqueeze(1)
            updates = where(is_same_run, updates + updates.pad(0, shift, -shift), updates)
        updates = take(table, 0, rows) + updates
    rows = where(rows.eq(rows.pad(0, -1, 1, -1)), rows.iota(count) + size, rows)
    return _put(table.pad(0, 0, count), rows, updates, False).slice(0, 0, size)


def _hits(size: int, rows: Tensor) -> Tensor:
    return rows.iota(size).unsqueeze(1).eq(rows.flatten())


def _arrivals(size: int, rows: Index, updates: Tensor, neutral: Number) -> Tensor:
    """For each of `size` rows, the updates that go to it along dim 1, filled up with `neutral`."""
    if isinstance(rows, Tensor):
        return where(_hits(size, rows).unsqueeze(2), updates, neutral)
    flat = rows.ravel()
    order = np.argsort(flat, kind="stable")
    turn = np.arange(flat.size) - np.searchsorted(flat[order], flat[order])
    senders = np.full((size, turn.max() + 1), flat.size)
    senders[flat[order], turn] = order
    return take(cat([updates, updates.full((1, updates.shape[1]), neutral)], 0), 0, senders)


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
    table = write(node, subscript.table, subscript.rows, updates, adds)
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
    rows = indexing.flat_index(indexing.coordinates(index, dim, x.rank), x.shape)
    return rows, source.reshape(index.numel, 1)


@rule("scatter.src scatter_add")
def scatter(node: Node, x: Tensor, dim: int, index: Tensor, source: Operand) -> Tensor:
    """scatter(x, dim, i, v) -> as index_put on the flat tensor"""
    if not x.rank:
        node.decline("its operand is 0-d")
    rows, updates = _flat_updates(x, dim, index, source)
    return write(node, x.reshape(x.numel, 1), rows, updates, "add" in node.name).reshape(*x.shape)


@rule("scatter_reduce.two scatter.reduce")
def scatter_reduce(
    node: Node, x: Tensor, dim: int, index: Tensor, source: Tensor, kind: str, with_x: bool = True
) -> Tensor:
    """scatter_reduce(x, dim, i, v, "amax") -> for each element: amax(what lands on it)"""
    too_large = index.literal() is None and x.numel * index.numel > MAX_COMPARISONS
    if not x.rank or too_large or x.dtype == BOOL:
        node.decline("its operand is 0-d or bool, or it takes too many comparisons")
    kind = {"add": "sum", "multiply": "prod"}.get(kind, kind)
    limits = (
        np.iinfo(x.dtype.replace("si", "int").replace("ui", "uint")) if not x.is_float else None
    )
    low, high = (limits.min, limits.max) if limits else (-math.inf, math.inf)
    neutral = {"prod": 1, "amax": low, "amin": high}.get(kind, 0)
    rows, updates = _flat_updates(x, dim, index, source)
    values = _arrivals(x.numel, rows, updates, neutral)
    counts = _arrivals(x.numel, rows, updates.full(updates.shape, 1).to(INDEX), 0).sum(1)
    if with_x:
        values, counts = cat([x.reshape(x.numel, 1, 1), values], 1), counts + 1
    if kind in ("amax", "amin"):
        total = x.emit(kind, values, [1], False, shape=counts.shape)
    elif kind == "prod":
        total = x.emit("prod.dim_int", values, 1, False, DTYPE_CODES[x.dtype], shape=counts.shape)
    else:
        total = values.sum(1)
    if kind == "mean":
        divisor = counts.binary("maximum", 1).to(x.dtype)
        total = total.binary("div.Tensor_mode", divisor, None if x.is_float else "floor")
    return where(counts > 0, total, x.reshape(x.numel, 1)).reshape(*x.shape)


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
def diagonal_scatter(node: Node, x: Tensor, part: Tensor, *where_to: int) -> Tensor:
    """diagonal_scatter(x, v) -> as index_put on the flat tensor"""
    rows: NDArray[Any] = np.diagonal(places(x.shape), *where_to)
    updates = part.to(x.dtype).reshape(part.numel, 1)
    return write(node, x.reshape(x.numel, 1), rows, updates, False).reshape(*x.shape)


@rule("col2im", keep=True)
def fold_columns(node: Node, x: Tensor, size: list[int], *options: list[int]) -> Tensor:
    """col2im(x) -> along each axis, zeros[the place of each element of each block] += x"""
    axes = []
    for extent, kernel, dilation, padding, stride in zip(size, *options, strict=True):
        starts = np.arange(0, extent + 2 * padding - dilation * (kernel - 1), stride)
        axes.append((np.arange(kernel)[:, None] * dilation + starts, extent, padding))
    (kernel_rows, rows), (kernel_columns, columns) = (targets.shape for targets, *_ in axes)
    blocks = kernel_rows, kernel_columns, rows, columns
    x = x.reshape(x.numel // math.prod(blocks), *blocks).permute([1, 3, 2, 4, 0])
    for targets, extent, padding in axes:  # The sums along an axis then go to the end.
        updates = x.reshape(targets.size, x.numel // targets.size)
        x = _arrivals(extent + 2 * padding, targets, updates, 0).sum(1)
        x = x.slice(0, padding, padding + extent).movedim(0, 1)
    return x.reshape(*node.result.shape)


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
    sizes = _hits(count, bags).to(table.dtype).sum(1).unsqueeze(1)
    if mode == _MAXIMUM:
        total = where(sizes > 0, _arrivals(count, bags, rows, -math.inf).max(1)[0], 0)
    else:
        zeros = table.full(node.result.resized(0, count + 1), 0)
        total = write(node, zeros, bags, rows, True).slice(0, 0, count)
    return [total / sizes.binary("maximum", 1) if mode == _MEAN else total, *node.results[1:]]
