"""Ops that move elements by index, in the forms that torch-mlir lacks or makes dynamic."""

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import (
    clamp,
    pad,
    positions,
    select,
    size_of,
    unary,
)
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

_REDUCTIONS = {"mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}
_FAR = 2**30
"""A diagonal that lies outside any matrix."""


@rule("ScatterElements", "onnx", dynamic=True)
def scatter_elements(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """ScatterElements -> scatter, with negative indices wrapped"""
    dim = node.attributes.get("axis", 0) % x.rank
    return _scatter(node, x, dim, _from_front(indices, size_of(x, dim)), updates)


@rule("ScatterND", "onnx", dynamic=True)
def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """ScatterND -> index_put of rows"""
    if 0 in (*x.shape, *updates.shape):
        return x
    reduction = node.attributes.get("reduction", "none")
    if DYNAMIC in (*x.shape, *indices.shape, *updates.shape):
        if reduction not in ("none", "add"):
            needs_static_shapes(node)
        return unary("index_put", x, _columns(node, x, indices, 0), updates, reduction == "add")
    rows = _rows(node, x, indices, 0).flatten()
    width = updates.numel // rows.numel
    table, updates = x.reshape(x.numel // width, width), updates.reshape(rows.numel, width)
    if reduction in ("none", "add"):
        return unary("index_put", table, [rows], updates, reduction == "add").reshape(*x.shape)
    rows = rows.unsqueeze(1).expand(updates.shape)
    return _scatter(node, table, 0, rows, updates).reshape(*x.shape)


@rule("GatherND", "onnx", dynamic=True)
def gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    """GatherND -> index_select of rows, or index where a dim is dynamic"""
    batch_dims = node.attributes.get("batch_dims", 0)
    if 0 in node.result.shape:
        node.decline("its result is empty")
    if DYNAMIC in (*x.shape, *indices.shape):
        return node.result.emit("index.Tensor", x, _columns(node, x, indices, batch_dims))
    rows = _rows(node, x, indices, batch_dims).flatten()
    width = node.result.numel // rows.numel
    table = x.reshape(x.numel // width, width)
    picked = table.emit("index_select", table, 0, rows, shape=(rows.numel, width))
    return picked.reshape(*node.result.shape)


@rule("GatherElements", "onnx", dynamic=True)
def gather_elements(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    """GatherElements -> gather, with negative indices wrapped"""
    dim = node.attributes.get("axis", 0) % x.rank
    return node.result.emit("gather", x, dim, _from_front(indices, size_of(x, dim)), False)


@rule("ReverseSequence", "onnx", dynamic=True)
def reverse_sequence(node: Node, x: Tensor, lengths: Tensor) -> Tensor:
    """ReverseSequence -> gather"""
    time, batch = node.attributes.get("time_axis", 0), node.attributes.get("batch_axis", 1)
    times, lengths = positions(x, time), lengths.reshape(lengths.numel, *[1] * (x.rank - 1 - batch))
    sources = where(times < lengths, lengths - 1 - times, times)
    sizes = [size_of(x, dim) for dim in range(x.rank)]
    sources = sources.emit("broadcast_to", sources, sizes, shape=x.shape)
    return unary("gather", x, time, sources, False)


@rule("Trilu", "onnx", dynamic=True)
def triangle(node: Node, x: Tensor, diagonal: Tensor | None = None) -> Tensor:
    """Trilu -> a comparison of two ranges, also for a diagonal that is computed at run time"""
    rows, columns = positions(x, -2), positions(x, -1)
    if diagonal is not None:
        rows = rows + clamp(diagonal.reshape(), -_FAR, _FAR)
    return where(columns >= rows if node.attributes.get("upper", 1) else columns <= rows, x, 0)


@rule("TensorScatter", "onnx")
def tensor_scatter(node: Node, cache: Tensor, new: Tensor, starts: Tensor | None = None) -> Tensor:
    """A write into a key or value cache, from each sequence's own start -> gather and where"""
    dim = node.attributes.get("axis", -2) % cache.rank
    size = cache.shape[dim]
    offsets = cache.constant(along(np.arange(size), dim, cache.rank), "si64")
    if starts:
        offsets = offsets - starts.reshape(starts.numel, *[1] * (cache.rank - 1))
    if node.attributes.get("mode") == "circular":
        offsets = unary("remainder.Scalar", offsets, size)
    written = (offsets >= 0) & (offsets < new.shape[dim])
    sources = where(written, offsets, 0).expand(cache.shape)
    return where(written, cache.emit("gather", new, dim, sources, False), cache)


@rule("CumSum CumProd", "onnx", dynamic=True)
def cumulative(node: Node, x: Tensor, axis: Tensor) -> Tensor:
    """CumSum -> cumsum, with flips for `reverse` and a shift for `exclusive`"""
    if (given := axis.literal()) is None:
        node.decline("its axis is not constant")
    dim, is_sum = given.item() % x.rank, node.name == "CumSum"
    if node.attributes.get("reverse"):
        x = unary("flip", x, [dim])
    if node.attributes.get("exclusive"):  # A shift is exact, where a subtraction is not.
        x = pad(x, dim, 1, -1, 0 if is_sum else 1)
    wide = x if x.is_float else x.to("si64")  # PyTorch gives this for every integer type.
    x = unary("cumsum" if is_sum else "cumprod", wide, dim, None).to(x.dtype)
    return unary("flip", x, [dim]) if node.attributes.get("reverse") else x


@rule("SpaceToDepth", "onnx", dynamic=True)
def space_to_depth(node: Node, x: Tensor) -> Tensor:
    """SpaceToDepth in the mode CRD, which torch-mlir reads as DCR -> a permutation"""
    if node.attributes.get("mode") != "CRD":
        node.decline("torch-mlir converts this mode")
    if DYNAMIC in x.shape:
        needs_static_shapes(node)
    block, (batch, channels, height, width) = node.attributes["blocksize"], x.shape
    blocks = x.reshape(batch, channels, height // block, block, width // block, block)
    return blocks.permute([0, 1, 3, 5, 2, 4]).reshape(*node.result.shape)


@rule("DepthToSpace", "onnx", dynamic=True)
def depth_to_space(node: Node, x: Tensor) -> Tensor:
    """DepthToSpace in the mode CRD, which torch-mlir reads as DCR -> pixel_shuffle"""
    if node.attributes.get("mode") != "CRD":
        node.decline("torch-mlir converts this mode")
    return node.result.emit("pixel_shuffle", x, node.attributes["blocksize"])


def _from_front(indices: Tensor, size: int | ir.Value) -> Tensor:
    indices = indices.to("si64")
    return where(indices < 0, unary("add.Scalar", indices, size, 1), indices)


def _columns(node: Node, x: Tensor, indices: Tensor, batch_dims: int) -> list[Tensor]:
    """An index for each leading dim of `x`, from the tuples in the last dim of `indices`."""
    if indices.shape[-1] == DYNAMIC:
        needs_static_shapes(node)
    columns = [
        _from_front(select(indices, indices.rank - 1, place), size_of(x, batch_dims + place))
        for place in range(indices.shape[-1])
    ]
    return [*(positions(columns[0], dim) for dim in range(batch_dims)), *columns]


def _rows(node: Node, x: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """The flat position that `_columns` stand for."""
    rows = indices.constant(0, "si64")
    for column, size in zip(_columns(node, x, indices, batch_dims), x.shape, strict=False):
        rows = rows * size + column
    return rows.expand(indices.shape[:-1])


def _scatter(node: Node, x: Tensor, dim: int, indices: Tensor, updates: Tensor) -> Tensor:
    reduction = node.attributes.get("reduction", "none")
    if reduction in ("none", "add"):
        return unary(
            "scatter_add" if reduction == "add" else "scatter.src", x, dim, indices, updates
        )
    if reduction not in _REDUCTIONS:
        node.refuse(f"the reduction {reduction!r} is not supported")
    if reduction == "mean" and not x.is_float:
        return _integer_mean(x, dim, indices, updates)
    return unary("scatter_reduce.two", x, dim, indices, updates, _REDUCTIONS[reduction], True)


def _integer_mean(x: Tensor, dim: int, indices: Tensor, updates: Tensor) -> Tensor:
    """Rounded down. Each term is divided first, and their rests after, so that no sum overflows."""

    def total(start: Tensor, terms: Tensor) -> Tensor:
        return unary("scatter_add", start, dim, indices, terms)

    def split(terms: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
        quotient = terms.binary("div.Tensor_mode", count, "floor")
        return quotient, terms - quotient * count

    start, terms = x.to("si64"), updates.to("si64")
    counts = total((start & 0) + 1, (terms & 0) + 1)
    own = terms.emit("gather", counts, dim, indices, False)
    quotients, rests = map(total, split(start, counts), split(terms, own))
    return (quotients + split(rests, counts)[0]).to(x.dtype)
