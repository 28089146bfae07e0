"""Reading by index. An index in the padding becomes 0; a true one out of range clears `fits`."""

from collections.abc import Sequence
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.compaction import true_places
from torch_mlir_static.passes.pad.scope import clamp
from torch_mlir_static.passes.pad.sizes import Dim, least, most
from torch_mlir_static.passes.pad.values import Op, Padded, Shape, again, extents
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, where


def checked(index: Padded, size: Dim, *, wraps: bool = True) -> Padded:
    """`index` as places within the bound of `size`. If it `wraps`, -1 is the last one."""
    scope, places = index.scope, index.filled(0)
    low, high = scope.ranges.of(places.value)
    if (low >= 0 and high < least(size)) or not places.numel:
        return index.like(places.to(INDEX))
    if places.dtype == "si64":
        places = clamp(places, -most(size) - 1, most(size))
    places, limit = places.to(INDEX), scope.tensor(size)
    places = places if low >= 0 or not wraps else where(places < 0, places + limit, places)
    is_wild = index.like(((places < 0) | (places >= limit)).to(INDEX)).filled(0)
    scope.require(scope.truth(is_wild.flatten().max(0)[0] < 1))
    return index.like(clamp(places, 0, most(size) - 1))


def is_mask(index: Padded | None) -> bool:
    return index is not None and index.dtype in (BOOL, "ui8")


class Subscript:
    """`x[i, :, mask]`, with each mask as indices, and all indices checked and of one shape."""

    def __init__(self, x: Padded, indices: Sequence[Padded | None]) -> None:
        given: list[Padded | None] = []
        for index in indices:
            if index is not None and is_mask(index):
                given += true_places(index.assuming(x.shape[len(given) :][: index.rank]))
            else:
                given.append(index)
        found = {axis: index for axis, index in enumerate(given) if index is not None}
        self.common = shaping.common_shape(x.scope, *(index.shape for index in found.values()))
        """The shape that the indices broadcast to."""
        self.places = {
            axis: shaping.stretched(checked(index, x.shape[axis]), self.common)
            for axis, index in found.items()
        }
        rest = [dim for axis, dim in enumerate(x.shape) if axis not in found]
        start = min(found) if max(found) - min(found) == len(found) - 1 else 0
        self.shape: Shape = (*rest[:start], *self.common, *rest[start:])
        """Of the selection."""

    def operand(self) -> list[Tensor | None]:
        axes = range(max(self.places) + 1)
        return [self.places[axis].to("si64") if axis in self.places else None for axis in axes]


@rule("index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor")
def index(node: Op, x: Padded, indices: list[Padded | None]) -> Padded:
    """x[i, mask] -> x[i checked, nonzero(mask)]"""
    subscript = Subscript(x, indices)
    bounds = extents(x.scope, subscript.shape)
    picked = x.tensor.emit("index.Tensor", x.tensor, subscript.operand(), shape=bounds)
    return x.like(picked, subscript.shape)


@rule("embedding")
def embedding(node: Op, table: Padded, index: Padded, *_: Any) -> Padded:
    """embedding(table, i) -> embedding(table, i checked)"""
    places = checked(index, table.shape[0], wraps=False).tensor.to(index.dtype)
    return again(node, (*index.shape, table.shape[1]), table, places)


@rule("index_select")
def select_rows(node: Op, x: Padded, axis: int, index: Padded) -> Padded:
    """index_select(x, axis, i) -> index_select(x, axis, i checked)"""
    places = checked(shaping.flatten(index), x.shape[axis])
    return x.like(take(x.tensor, axis, places.tensor), x.resized(axis, *places.shape))


@rule("take")
def take_flat(node: Op, x: Padded, index: Padded) -> Padded:
    """take(x, i) -> flatten(x)[i checked]"""
    flat = shaping.flatten(x)
    return index.like(take(flat.tensor, 0, checked(index, flat.shape[0]).tensor))


def covering(x: Padded, shape: Shape, but: int | None = None) -> Padded:
    """The corner of `x` that has `shape`, with all of the axis `but`."""
    corner = (
        shape if but is None else (*shape[: but % x.rank], x.shape[but], *shape[but % x.rank + 1 :])
    )
    for own, needed in zip(x.shape, corner, strict=True):
        x.scope.require(sizes.at_least(own, needed))
    return x.like(x.tensor, corner)


@rule("gather")
def gather(node: Op, x: Padded, axis: int, index: Padded, _sparse: bool) -> Padded:
    """gather(x, axis, i) -> gather(x, axis, i checked)"""
    places = checked(index, x.shape[axis]).tensor.to("si64")
    return again(node, index.shape, covering(x, index.shape, axis), axis, places)
