"""Picking elements along one dim, which most rewrites come down to."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite.tensor import DYNAMIC, INDEX, Tensor, cat

MAX_RUNS = 5
"""Constant indices that form at most this many runs become slices, which need no gather."""


MAX_TABLE = 1 << 16
"""A table of constant indices that no operand spells out is written only up to this many."""

Index = Tensor | NDArray[Any]
"""Positions, as an array where they are constant."""


def fits_table(count: int, *given: NDArray[Any]) -> bool:
    """Whether a table of `count` indices is small, or no larger than one that is there anyway."""
    return count <= max([MAX_TABLE, *(array.size for array in given)])


def summed(x: Tensor, terms: Sequence[Index]) -> Index:
    """The sum of indices that broadcast. A large table is left to run time, beside `x`."""
    tensors = [term for term in terms if isinstance(term, Tensor)]
    arrays = [term for term in terms if not isinstance(term, Tensor)]
    if fits_table(math.prod(np.broadcast_shapes(*(array.shape for array in arrays))), *arrays):
        total: NDArray[Any] = sum(arrays, np.zeros((), np.int64))
        if not tensors:
            return total
        arrays = [total] if arrays else []
    tensors += [x.constant(array, INDEX) for array in arrays]
    return sum(tensors[1:], tensors[0])


def take(x: Tensor, dim: int, index: Index) -> Tensor:
    """`numpy.take`, for indices that are not negative."""
    dim %= x.rank
    shape = x.resized(dim, *index.shape)
    if not isinstance(index, Tensor):
        if DYNAMIC not in x.shape and (sliced := as_slices(x, dim, index.ravel())):
            return sliced.reshape(*shape)
        index = _as_tensor(x, index.ravel())
    flat = x.emit("index_select", x, dim, index.flatten(), shape=x.resized(dim, index.numel))
    return flat.reshape(*shape)


def as_slices(x: Tensor, dim: int, index: NDArray[Any]) -> Tensor | None:
    """`take` without a gather, if the flat `index` is a few runs."""
    runs = _runs(index)
    return cat([_take_run(x, dim % x.rank, run) for run in runs], dim) if runs else None


def frames(x: Tensor, dim: int, count: int, size: int, step: int) -> Tensor:
    """`count` windows of `size` elements, `step` apart, as two dims in the place of `dim`."""
    dim %= x.rank
    spanned = -(-size // step)
    if not (count and x.numel and 0 < spanned <= MAX_RUNS):
        starts = np.arange(count) * step if fits_table(count) else x.iota(count) * step
        return take(x, dim, summed(x, [starts.reshape(count, 1), np.arange(size)]))
    rows = count + spanned - 1
    x = x.pad(dim, 0, rows * step - x.shape[dim]).reshape(*x.resized(dim, rows, step))
    parts = [x.slice(dim, first, first + count) for first in range(spanned)]
    return cat(parts, dim + 1).slice(dim + 1, 0, size)


def positions(x: Tensor, strides: dict[int, int]) -> Tensor:
    """The sum of each element's coordinates along some dims, times their strides."""
    steps = (along(np.arange(x.shape[dim]) * step, dim, x.rank) for dim, step in strides.items())
    return sum((x.constant(each, INDEX) for each in steps), x.constant(0, INDEX))


def diagonal_places(rows: int, columns: int, offset: int) -> NDArray[Any]:
    """The flat positions of a diagonal of a matrix."""
    row = np.arange(max(-offset, 0), min(rows, columns - offset))
    return row * (columns + 1) + offset


def along(array: NDArray[Any], dim: int, rank: int) -> NDArray[Any]:
    """`array`, shaped to broadcast with its first axis at `dim` of a tensor of this rank."""
    return array.reshape(array.shape + (1,) * (rank - dim % rank - array.ndim))


def scan_shifts(size: int) -> list[int]:
    """A scan of `size` elements takes in the one 1, 2, 4... places back, in one step for each."""
    return [1 << step for step in range((size - 1).bit_length())]


def _as_tensor(x: Tensor, index: NDArray[Any]) -> Tensor:
    """A long flat `index` in even steps is computed at run time."""
    if fits_table(index.size) or np.ptp(np.diff(index)):
        return x.constant(index, INDEX)
    return x.iota(index.size) * int(index[1] - index[0]) + int(index[0])


def _runs(index: NDArray[Any]) -> list[NDArray[Any]] | None:
    """`index` cut into runs of step 1, 0 or -1, if there are few."""
    runs: list[NDArray[Any]] = []
    while index.size and len(runs) < MAX_RUNS:
        steps = np.diff(index)
        length = 1
        if steps.size and abs(steps[0]) <= 1:
            length += int(np.argmax(np.append(steps != steps[0], True)))
        runs.append(index[:length])
        index = index[length:]
    return None if index.size else runs


def _take_run(x: Tensor, dim: int, run: NDArray[Any]) -> Tensor:
    part = x.slice(dim, int(run.min()), int(run.max()) + 1)
    if run[0] > run[-1]:
        return part.emit("flip", part, [dim])
    return part.expand(x.resized(dim, run.size))
