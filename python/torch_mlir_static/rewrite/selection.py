"""Picking elements along one dim, which most rewrites come down to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite.tensor import DYNAMIC, INDEX, Tensor, cat

MAX_RUNS = 5
"""Constant indices that form at most this many runs become slices, which need no gather."""


def take(x: Tensor, dim: int, index: Tensor | NDArray[Any]) -> Tensor:
    """`numpy.take`, for indices that are not negative."""
    dim %= x.rank
    shape = x.resized(dim, *index.shape)
    if not isinstance(index, Tensor):
        if DYNAMIC not in x.shape and (sliced := as_slices(x, dim, index.ravel())):
            return sliced.reshape(*shape)
        index = x.constant(index, INDEX)
    flat = x.emit("index_select", x, dim, index.flatten(), shape=x.resized(dim, index.numel))
    return flat.reshape(*shape)


def as_slices(x: Tensor, dim: int, index: NDArray[Any]) -> Tensor | None:
    """`take` without a gather, if the flat `index` is a few runs."""
    runs = _runs(index)
    return cat([_take_run(x, dim % x.rank, run) for run in runs], dim) if runs else None


def places(shape: tuple[int, ...]) -> NDArray[Any]:
    """The flat position of each element of a tensor of this shape."""
    return np.arange(np.prod(shape, dtype=np.int64)).reshape(shape)


def along(array: NDArray[Any], dim: int, rank: int) -> NDArray[Any]:
    """`array`, shaped to broadcast with its first axis at `dim` of a tensor of this rank."""
    return array.reshape(array.shape + (1,) * (rank - dim % rank - array.ndim))


def scan_shifts(size: int) -> list[int]:
    """A scan of `size` elements takes in the one 1, 2, 4... places back, in one step for each."""
    return [1 << step for step in range((size - 1).bit_length())]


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
