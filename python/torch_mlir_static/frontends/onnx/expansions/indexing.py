"""Ops that move elements by index, in the forms that stock lacks or makes dynamic."""

import numpy as np

from torch_mlir_static.frontends.onnx.expansions.algebra import select, unary
from torch_mlir_static.frontends.onnx.expansions.node import Expansion, Node
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.rewrite.tensor import Tensor, where

_REDUCTIONS = {"mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}


def scatter_elements(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    dim = node.get("axis", 0) % x.rank
    return _scatter(node, x, dim, _from_front(indices, x.shape[dim]), updates)


def scatter_nd(node: Node, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor | None:
    if 0 in (x.numel, updates.numel):
        return x
    rows = _rows(x, indices, 0).flatten()
    width = updates.numel // rows.numel
    table, updates = x.reshape(x.numel // width, width), updates.reshape(rows.numel, width)
    if (reduction := node.get("reduction", "none")) in ("none", "add"):
        return unary("index_put", table, [rows], updates, reduction == "add").reshape(*x.shape)
    rows = rows.unsqueeze(1).expand(updates.shape)
    return _scatter(node, table, 0, rows, updates).reshape(*x.shape)


def gather_nd(node: Node, x: Tensor, indices: Tensor) -> Tensor | None:
    if not node.result.numel:
        return None
    rows = _rows(x, indices, node.get("batch_dims", 0)).flatten()
    width = node.result.numel // rows.numel
    table = x.reshape(x.numel // width, width)
    picked = table.emit("index_select", table, 0, rows, shape=(rows.numel, width))
    return picked.reshape(*node.result.shape)


def gather_elements(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    dim = node.get("axis", 0) % x.rank
    return node.result.emit("gather", x, dim, _from_front(indices, x.shape[dim]), False)


def reverse_sequence(node: Node, x: Tensor, lengths: Tensor) -> Tensor:
    time, batch = node.get("time_axis", 0), node.get("batch_axis", 1)
    times = lengths.constant(along(np.arange(x.shape[time]), time, x.rank))
    lengths = lengths.reshape(lengths.numel, *[1] * (x.rank - 1 - batch))
    return unary(
        "gather", x, time, where(times < lengths, lengths - 1 - times, times).expand(x.shape), False
    )


def tensor_scatter(node: Node, cache: Tensor, new: Tensor, starts: Tensor | None = None) -> Tensor:
    """Writes `new` into a key or value cache, from each sequence's own start."""
    dim = node.get("axis", -2) % cache.rank
    size = cache.shape[dim]
    offsets = cache.constant(along(np.arange(size), dim, cache.rank), "si64")
    if starts:
        offsets = offsets - starts.reshape(starts.numel, *[1] * (cache.rank - 1))
    if node.get("mode") == "circular":
        offsets = unary("remainder.Scalar", offsets, size)
    written = (offsets >= 0) & (offsets < new.shape[dim])
    sources = where(written, offsets, 0).expand(cache.shape)
    return where(written, cache.emit("gather", new, dim, sources, False), cache)


def cumulative(node: Node, x: Tensor, axis: Tensor) -> Tensor | None:
    if (given := axis.literal()) is None:
        return None
    dim, is_sum = given.item() % x.rank, node.kind == "CumSum"
    if node.get("reverse"):
        x = unary("flip", x, [dim])
    if node.get("exclusive"):  # Shifting is exact, where taking each element off again is not.
        x = x.pad(dim, 1, -1, 0 if is_sum else 1)
    wide = x if x.is_float else x.to("si64")  # PyTorch gives this for every integer type.
    x = unary("cumsum" if is_sum else "cumprod", wide, dim, None).to(x.dtype)
    return unary("flip", x, [dim]) if node.get("reverse") else x


def space_to_depth(node: Node, x: Tensor) -> Tensor | None:
    """Stock ignores the mode."""
    if node.get("mode") != "CRD":
        return None
    block, (batch, channels, height, width) = node.get("blocksize"), x.shape
    blocks = x.reshape(batch, channels, height // block, block, width // block, block)
    return blocks.permute([0, 1, 3, 5, 2, 4]).reshape(*node.result.shape)


def depth_to_space(node: Node, x: Tensor) -> Tensor | None:
    """Stock splits the channels as for the mode DCR in either mode."""
    if node.get("mode") != "CRD":
        return None
    return node.result.emit("pixel_shuffle", x, node.get("blocksize"))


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
    reduction = node.get("reduction", "none")
    if reduction in ("none", "add"):
        return unary(
            "scatter_add" if reduction == "add" else "scatter.src", x, dim, indices, updates
        )
    if reduction not in _REDUCTIONS or (reduction == "mean" and not x.is_float):
        node.refuse(f"the reduction {reduction!r} is not supported for {x.dtype}")
    return unary("scatter_reduce.two", x, dim, indices, updates, _REDUCTIONS[reduction], True)


EXPANSIONS = {
    "CumProd": Expansion(cumulative),
    "CumSum": Expansion(cumulative),
    "DepthToSpace": Expansion(depth_to_space, dynamic=True),
    "GatherElements": Expansion(gather_elements),
    "GatherND": Expansion(gather_nd),
    "ReverseSequence": Expansion(reverse_sequence),
    "ScatterElements": Expansion(scatter_elements),
    "ScatterND": Expansion(scatter_nd),
    "SpaceToDepth": Expansion(space_to_depth, stock_is_wrong=lambda n: n.get("mode") == "CRD"),
    "TensorScatter": Expansion(tensor_scatter),
}
