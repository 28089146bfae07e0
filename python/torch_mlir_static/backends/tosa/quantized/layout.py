"""A TOSA tensor whose dims may be stored in another order than the source model's.

A convolution leaves its channels last. They stay there until an op needs them elsewhere, so that a
network has a transpose at each end and none between its layers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from torch_mlir_static.backends.tosa.values import Value
from torch_mlir_static.rewrite.tensor import broadcast

Order = tuple[int, ...]


def dense(numbers: Sequence[int], bits: int = 64) -> str:
    """An array attribute."""
    return f"array<i{bits}: {', '.join(map(str, numbers))}>"


def channels_last(rank: int) -> Order:
    return (0, *range(2, rank), 1)


@dataclass(frozen=True, eq=False)
class Laid:
    """It has NumPy's methods for moving elements. Dims are the source's, and axes TOSA's."""

    value: Value
    order: Order
    """For each axis of `value`, the dim that it holds."""

    @staticmethod
    def plain(value: Value) -> Laid:
        return Laid(value, tuple(range(len(value.shape))))

    @property
    def ndim(self) -> int:
        return len(self.order)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.value.shape[self.axis(dim)] for dim in range(self.ndim))

    @property
    def dtype(self) -> str:
        return self.value.dtype

    def axis(self, dim: int) -> int:
        return self.order.index(dim % self.ndim)

    def stored(self, order: Sequence[int] | None = None) -> Value:
        """The tensor with its dims in `order`; by default in the source's."""
        order, sizes = range(self.ndim) if order is None else order, self.shape
        shape = [sizes[dim] for dim in order]
        if [d for d in order if sizes[d] != 1] == [d for d in self.order if sizes[d] != 1]:
            return self.value.reshape(shape)
        perms = dense([self.axis(dim) for dim in order], 32)
        return self.value.emit("transpose", self.value, shape=shape, attributes={"perms": perms})

    def holding(self, value: Value) -> Laid:
        return replace(self, value=value)

    def constant(self, data: ArrayLike, dtype: str | None = None) -> Laid:
        """A constant of this rank, stored alike."""
        array = np.asarray(data)
        array = array.reshape((1,) * (self.ndim - array.ndim) + array.shape).transpose(self.order)
        return self.holding(self.value.constant(array, dtype, array.shape))

    def transpose(self, dims: Sequence[int]) -> Laid:
        return Laid(self.value, tuple(list(dims).index(dim) for dim in self.order))

    def reshape(self, shape: Sequence[int]) -> Laid:
        """Without a transpose, if the dims that merge or split are stored side by side."""
        if tuple(shape) == self.shape:
            return self
        stored = [dim for dim in self.order if self.shape[dim] != 1]
        groups = sorted(_groups(self.shape, shape), key=lambda group: stored.index(group[0][0]))
        if [dim for old, _ in groups for dim in old] != stored:
            return Laid.plain(self.stored().reshape(shape))
        ones = [dim for dim, size in enumerate(shape) if size == 1]
        order = (*ones, *(dim for _, new in groups for dim in new))
        return Laid(self.value.reshape([shape[dim] for dim in order]), order)

    def with_rank(self, rank: int) -> Laid:
        return self.reshape((1,) * (rank - self.ndim) + self.shape)

    def expand(self, shape: Sequence[int]) -> Laid:
        x = self.with_rank(len(shape))
        if x.shape == tuple(shape):
            return x
        sizes = [shape[dim] for dim in x.order]
        multiples = [new // old for new, old in zip(sizes, x.value.shape, strict=True)]
        return x.holding(x.value.emit("tile", x.value, multiples, shape=sizes))

    def slice(self, dim: int, start: int, stop: int) -> Laid:
        if (start, stop) == (0, self.shape[dim]):
            return self
        return self.holding(self.value.slice(self.axis(dim), start, stop))

    def pad(self, amounts: Sequence[tuple[int, int]], fill: int) -> Laid:
        """`amounts` has what goes before and after each dim."""
        if not any(map(any, amounts)):
            return self
        x, pairs = self.value, [amounts[dim] for dim in self.order]
        shape = [size + sum(pair) for size, pair in zip(x.shape, pairs, strict=True)]
        flat = [amount for pair in pairs for amount in pair]
        return self.holding(x.emit("pad", x, flat, x.constant(fill, shape=[1]), shape=shape))

    def along(self, name: str, dim: int, size: int | None = None) -> Laid:
        """`tosa.<name>` with an axis, which has this `size` afterwards."""
        x, axis = self.value, self.axis(dim)
        shape = (*x.shape[:axis], size or x.shape[axis], *x.shape[axis + 1 :])
        return self.holding(x.emit(name, x, shape=shape, attributes={"axis": f"{axis} : i32"}))


def _groups(old: Sequence[int], new: Sequence[int]) -> list[tuple[list[int], list[int]]]:
    """The runs of dims, without those of size 1, that hold the same elements in both shapes."""
    ends = [list(accumulate(shape, mul)) for shape in (old, new)]
    cuts = sorted({*ends[0]} & {*ends[1]} - {1})

    def dims(side: int, start: int, stop: int) -> list[int]:
        shape = (old, new)[side]
        return [d for d, end in enumerate(ends[side]) if start < end <= stop and shape[d] != 1]

    return [(dims(0, a, b), dims(1, a, b)) for a, b in zip([1, *cuts], cuts, strict=False)]


def aligned(*parts: Laid) -> tuple[Order, list[Value]]:
    """`parts` in one rank and order: that of the largest, and rather a convolution's."""
    parts = tuple(part.with_rank(max(part.ndim for part in parts)) for part in parts)
    order = max(parts, key=lambda x: (math.prod(x.shape), list(x.order) != sorted(x.order))).order
    return order, [part.stored(order) for part in parts]


def combine(name: str, *parts: Laid, extra: Sequence[Value] = (), **options: Any) -> Laid:
    """An elementwise `tosa.<name>`."""
    order, values = aligned(*parts)
    shape = broadcast(*(value.shape for value in values))
    return Laid(values[-1].emit(name, *values, *extra, shape=shape, **options), order)


def concatenate(parts: Sequence[Laid], dim: int) -> Laid:
    if len(parts) == 1:
        return parts[0]
    order, values = aligned(*parts)
    axis = order.index(dim % len(order))
    shape = list(values[0].shape)
    shape[axis] = sum(value.shape[axis] for value in values)
    attributes = {"axis": f"{axis} : i32"}
    return Laid(values[0].emit("concat", *values, shape=shape, attributes=attributes), order)
