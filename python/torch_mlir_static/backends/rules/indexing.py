"""Reading by index: every form becomes one gather of rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite import Node, RejectedError, rule
from torch_mlir_static.rewrite.selection import Index, along, as_slices, fits_table, summed, take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, broadcast, where


def known(index: Tensor) -> Index:
    """A large index that repeats one number stays a tensor, which holds that number once."""
    if not (fits_table(index.numel) or has_mask([index]) or index.splat() is None):
        return index
    array = index.literal()
    return index if array is None else array


def _wrapped(index: NDArray[Any], size: int) -> NDArray[Any]:
    index = index.astype(np.int64)
    if (outside := index[(index < -size) | (index >= size)]).size:
        raise RejectedError(f"index {outside[0]} is out of range for a dim of size {size}")
    return np.where(index < 0, index + size, index)


def flat_index(indices: Sequence[Index], sizes: Sequence[int], x: Tensor) -> Index:
    """The flat positions in a tensor of `sizes`, given one index for each dim, of either sign.

    What is left to run time is computed beside `x`.
    """
    terms: list[Index] = []
    for dim, (index, size) in enumerate(zip(indices, sizes, strict=True)):
        stride = math.prod(sizes[dim + 1 :])
        if isinstance(index, Tensor):
            index = index.to(INDEX)
            index = where(index < 0, index + size, index)
            terms.append(index if stride == 1 else index * stride)
        else:
            terms.append(_wrapped(index, size) * stride)
    return summed(x, terms)


def coordinates(index: Tensor, dim: int, rank: int) -> list[Index]:
    """The full coordinates that `gather` and `scatter` mean by `index` along `dim`."""
    return [
        known(index) if axis == dim % rank else along(np.arange(size), axis, rank)
        for axis, size in enumerate(index.shape)
    ]


class Subscript:
    """`x[i, :, j]`, seen as `table[rows]` where the indexed dims of `x` are moved to the front."""

    def __init__(self, x: Tensor, indices: dict[int, Index]) -> None:
        dims = list(indices)
        self.order = dims + [dim for dim in range(x.rank) if dim not in indices]
        self.moved = x.permute(self.order)
        sizes, rest = self.moved.shape[: len(dims)], self.moved.shape[len(dims) :]
        self.table = self.moved.reshape(math.prod(sizes), math.prod(rest))
        self.rows = flat_index(list(indices.values()), sizes, x)
        self.shape = (*self.rows.shape, *rest)
        """Of the selection, with the dims of the indices first."""
        # PyTorch leaves them in place where the indexed dims are neighbours.
        start = dims[0] if dims[-1] - dims[0] == len(dims) - 1 else 0
        count, axes = len(self.rows.shape), list(range(len(self.shape)))
        self.layout = axes[count : count + start] + axes[:count] + axes[count + start :]
        """The order in which PyTorch has the dims of the selection."""
        self._indices = list(zip(indices.values(), sizes, strict=True))

    def is_distinct(self) -> bool:
        """Whether it is known to select no row twice: each index is constant, on its own axes."""
        return math.prod(self.rows.shape) == math.prod(
            math.prod(index.shape) for index, _ in self._indices
        ) and all(
            not isinstance(index, Tensor) and np.unique(_wrapped(index, size)).size == index.size
            for index, size in self._indices
        )


def has_mask(indices: Sequence[Tensor | None]) -> bool:
    return any(index is not None and index.dtype in (BOOL, "ui8") for index in indices)


def by_dim(indices: Sequence[Tensor | None]) -> dict[int, Index] | None:
    """Each index by the dim that it applies to. None if one is a mask that is not constant."""
    found: dict[int, Index] = {}
    dim = 0
    for index in indices:
        if index is None:
            dim += 1
            continue
        parts: Sequence[Index] = [known(index)]
        if has_mask([index]):
            if isinstance(parts[0], Tensor) or not index.rank:
                return None
            parts = np.nonzero(parts[0])
        found.update(enumerate(parts, start=dim))
        dim += len(parts)
    return found or None


@rule("index.Tensor index.Tensor_hacked_twin", keep=True)
def index(
    node: Node, x: Tensor, indices: list[Tensor | None], *, masks_only: bool = False
) -> Tensor:
    """x[i, :, j] -> index_select(view(permute(x)), i * size + j)"""
    if masks_only and not has_mask(indices):
        node.decline("it has no mask")
    found = by_dim(indices) or node.decline("its mask is not constant")
    dims = list(found)
    if dims[-1] - dims[0] == len(dims) - 1:
        if vectors := _one_for_each_axis(found):
            for dim in sorted(dims, key=lambda dim: vectors[dim].size / x.shape[dim]):
                x = take(x, dim, _wrapped(vectors[dim], x.shape[dim]))
            return x.reshape(*node.result.shape)
        start, stop = dims[0], dims[-1] + 1
        rows = flat_index(list(found.values()), x.shape[start:stop], x)
        merged = x.reshape(*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:])
        return take(merged, start, rows)
    subscript = Subscript(x, found)
    return take(subscript.table, 0, subscript.rows).reshape(*subscript.shape)


def _one_for_each_axis(found: dict[int, Index]) -> dict[int, NDArray[Any]] | None:
    """The flat indices of a large `x[rows[:, None], columns]`, which can be taken in turn."""
    arrays = {dim: index for dim, index in found.items() if not isinstance(index, Tensor)}
    axes = [k for a in arrays.values() for k, size in enumerate(a.shape, -a.ndim) if size != 1]
    count = math.prod(array.size for array in arrays.values())
    if len(arrays) < len(found) or axes != sorted(set(axes)) or fits_table(count, *arrays.values()):
        return None
    return {dim: array.ravel() for dim, array in arrays.items()}


@rule("masked_select")
def masked_select(node: Node, x: Tensor, mask: Tensor) -> Tensor:
    """masked_select(x, constant) -> index_select(view(x), nonzero(constant))"""
    array = mask.literal()
    if array is None:
        node.decline("its mask is not constant")
    shape = broadcast(x.shape, mask.shape)
    array = array.reshape((1,) * (len(shape) - mask.rank) + mask.shape)
    own = [dim for dim, size in enumerate(array.shape) if size != 1] or [0]
    start, stop = own[0], own[-1] + 1  # Outside these dims, all is taken or nothing.
    blocks = (math.prod(part) for part in (shape[:start], shape[start:stop], shape[stop:]))
    chosen = np.broadcast_to(array.reshape(array.shape[start:stop]), shape[start:stop])
    return take(x.expand(shape).reshape(*blocks), 1, np.flatnonzero(chosen)).flatten()


@rule("gather")
def gather(node: Node, x: Tensor, dim: int, index: Tensor, _sparse: bool) -> Tensor:
    """gather(x, dim, i) -> index_select(flatten(x), flat positions)"""
    x, index = x.reshape(*x.shape or (1,)), index.reshape(*index.shape or (1,))
    rows = flat_index(coordinates(index, dim, x.rank), x.shape, x)
    return take(x.flatten(), 0, rows).reshape(*node.result.shape)


@rule("index_select")
def select_rows(node: Node, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """index_select(x, dim, i) -> embedding(x as rows, i)

    torch-mlir's TOSA builds the coordinates of every element, which takes many times the result.
    """
    x, array = x.reshape(*x.shape or (1,)), known(index)
    if not isinstance(array, Tensor) and (
        sliced := as_slices(x, dim, _wrapped(array.ravel(), x.shape[dim]))
    ):
        return sliced.reshape(*node.result.shape)
    moved = x.movedim(dim, 0)
    table = moved.reshape(x.shape[dim], math.prod(moved.shape[1:]))
    shape = (index.numel, table.shape[1])
    rows = x.emit("embedding", table, index.flatten(), -1, False, False, shape=shape)
    return rows.reshape(index.numel, *moved.shape[1:]).movedim(0, dim).reshape(*node.result.shape)


@rule("index_select")
def select_one(node: Node, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """index_select(x, dim, i: 0-d) -> index_select(x, dim, view(i, [1]))"""
    if index.rank:
        node.decline("its index has a dim")
    return node.again(x, dim, index.flatten())


@rule("embedding", dynamic=True)
def plain_embedding(
    node: Node, table: Tensor, index: Tensor, padding: int, scales_gradient: bool, is_sparse: bool
) -> Tensor:
    """embedding(table, i, sparse=True) -> embedding(table, i), as only gradients differ"""
    if not (scales_gradient or is_sparse):
        node.decline("it has no option for gradients")
    return node.again(table, index, padding, False, False)


@rule("repeat_interleave.Tensor", keep=True)
def repeat_each(node: Node, repeats: Tensor, _size: int | None) -> Tensor:
    """repeat_interleave([2, 1]) -> [0, 0, 1]: the count of ends that each position has passed"""
    array = repeats.literal()
    if array is not None:
        return node.result.constant(np.repeat(np.arange(array.size), array.ravel()))
    ends = repeats.emit("cumsum", repeats, 0, None, dtype="si64").to(INDEX)
    passed = ends.iota(node.result.numel).unsqueeze(1) >= ends
    return passed.to(INDEX).sum(1).to(node.result.dtype)
