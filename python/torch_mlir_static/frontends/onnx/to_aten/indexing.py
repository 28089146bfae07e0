"""Ops that move elements by index, in the forms that torch-mlir lacks or makes dynamic."""

import numpy as np

from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import select, unary
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

_REDUCTIONS = {"mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}


@rule("ScatterElements", "onnx")
def scatter_elements(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """ScatterElements -> scatter, with negative indices wrapped"""
    dim = node.attributes.get("axis", 0) % x.rank
    return _scatter(node, x, dim, _from_front(indices, x.shape[dim]), updates)


@rule("ScatterND", "onnx")
def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """ScatterND -> index_put of rows"""
    if 0 in (x.numel, updates.numel):
        return x
    rows = _rows(x, indices, 0).flatten()
    width = updates.numel // rows.numel
    table, updates = x.reshape(x.numel // width, width), updates.reshape(rows.numel, width)
    if (reduction := node.attributes.get("reduction", "none")) in ("none", "add"):
        return unary("index_put", table, [rows], updates, reduction == "add").reshape(*x.shape)
    rows = rows.unsqueeze(1).expand(updates.shape)
    return _scatter(node, table, 0, rows, updates).reshape(*x.shape)


@rule("GatherND", "onnx")
def gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    """GatherND -> index_select of rows"""
    if not node.result.numel:
        node.decline("its result is empty")
    rows = _rows(x, indices, node.attributes.get("batch_dims", 0)).flatten()
    width = node.result.numel // rows.numel
    table = x.reshape(x.numel // width, width)
    picked = table.emit("index_select", table, 0, rows, shape=(rows.numel, width))
    return picked.reshape(*node.result.shape)


@rule("GatherElements", "onnx")
def gather_elements(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    """GatherElements -> gather, with negative indices wrapped"""
    dim = node.attributes.get("axis", 0) % x.rank
    return node.result.emit("gather", x, dim, _from_front(indices, x.shape[dim]), False)


@rule("ReverseSequence", "onnx")
def reverse_sequence(node: Node, x: Tensor, lengths: Tensor) -> Tensor:
    """ReverseSequence -> gather"""
    time, batch = node.attributes.get("time_axis", 0), node.attributes.get("batch_axis", 1)
    times = lengths.constant(along(np.arange(x.shape[time]), time, x.rank))
    lengths = lengths.reshape(lengths.numel, *[1] * (x.rank - 1 - batch))
    return unary(
        "gather", x, time, where(times < lengths, lengths - 1 - times, times).expand(x.shape), False
    )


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


@rule("CumSum CumProd", "onnx")
def cumulative(node: Node, x: Tensor, axis: Tensor) -> Tensor:
    """CumSum -> cumsum, with flips for `reverse` and a shift for `exclusive`"""
    if (given := axis.literal()) is None:
        node.decline("its axis is not constant")
    dim, is_sum = given.item() % x.rank, node.name == "CumSum"
    if node.attributes.get("reverse"):
        x = unary("flip", x, [dim])
    if node.attributes.get(
        "exclusive"
    ):  # Shifting is exact, where taking each element off again is not.
        x = x.pad(dim, 1, -1, 0 if is_sum else 1)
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


def _from_front(indices: Tensor, size: int) -> Tensor:
    indices = indices.to("si64")
    return where(indices < 0, indices + size, indices)


def _rows(x: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """The flat position in the leading dims of `x` of each tuple in the last dim of `indices`."""
    batch = indices.shape[:batch_dims]
    numbers = np.arange(np.prod(batch, dtype=int)).reshape(batch)
    rows = indices.constant(along(numbers, 0, indices.rank - 1) if batch else 0, "si64")
    for position, size in enumerate(x.shape[batch_dims:][: indices.shape[-1]]):
        rows = rows * size + _from_front(select(indices, indices.rank - 1, position), size)
    return rows.expand(indices.shape[:-1])


def _scatter(node: Node, x: Tensor, dim: int, indices: Tensor, updates: Tensor) -> Tensor:
    reduction = node.attributes.get("reduction", "none")
    if reduction in ("none", "add"):
        return unary(
            "scatter_add" if reduction == "add" else "scatter.src", x, dim, indices, updates
        )
    if reduction not in _REDUCTIONS or (reduction == "mean" and not x.is_float):
        node.refuse(f"the reduction {reduction!r} is not supported for {x.dtype}")
    return unary("scatter_reduce.two", x, dim, indices, updates, _REDUCTIONS[reduction], True)
