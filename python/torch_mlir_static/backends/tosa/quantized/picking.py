"""Picking elements by constant indices, alike for arrays and for TOSA tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from torch_mlir_static.backends.tosa.quantized import resizing
from torch_mlir_static.backends.tosa.quantized.layout import Laid, concatenate
from torch_mlir_static.support.arrays import Array

_MAX_PERIOD = 16
_MAX_SLICES = 64
"""An NPU copies a slice at once, and gathers row by row."""


def expand(x: Any, shape: Sequence[int]) -> Any:
    return x.expand(shape) if isinstance(x, Laid) else np.broadcast_to(x, shape)


def take(x: Any, dim: int, index: Array) -> Any:
    """`numpy.take` for a 1-d `index`: as a resize, or as a few slices that may be interleaved."""
    if not isinstance(x, Laid):
        return x.take(index, dim)
    if enlarged := resizing.nearest(x, dim, index):
        return enlarged
    periods = (n for n in range(1, min(_MAX_PERIOD, index.size) + 1) if index.size % n == 0)
    plans = ([_runs(index[phase::period]) for phase in range(period)] for period in periods)
    plan = min(plans, key=lambda phases: sum(_cost(run) for runs in phases for run in runs))
    if sum(map(len, plan)) > _MAX_SLICES:
        return gather(x, dim, Laid.plain(x.value.constant(index, "i32", index.shape)))
    phases = [concatenate([_take_run(x, dim, run) for run in runs], dim) for runs in plan]
    if len(phases) == 1:
        return phases[0]
    columns = [_split(phase, dim, 1) for phase in phases]
    return concatenate(columns, dim + 1).reshape(_resized(x, dim, index.size))


def gather(x: Laid, dim: int, index: Laid) -> Laid:
    """`numpy.take` for a 1-d i32 `index`."""
    order = (dim, *(other for other in x.order if other != dim))
    rows, (count,) = x.stored(order), index.shape
    table = rows.reshape([1, x.shape[dim], int(np.prod(rows.shape[1:]))])
    places = index.stored().reshape([1, count])
    picked = table.emit("gather", table, places, shape=[1, count, table.shape[2]])
    return Laid(picked.reshape([count, *rows.shape[1:]]), order)


def _runs(index: Array) -> list[Array]:
    """`index` cut into runs of one step each, which is not below -1."""
    runs: list[Array] = []
    while index.size and len(runs) <= _MAX_SLICES:
        steps = np.diff(index)
        has_step = steps.size > 0 and steps[0] >= -1
        length = 1 + (int(np.argmax(np.append(steps != steps[0], True))) if has_step else 0)
        runs.append(index[:length])
        index = index[length:]
    return runs


def _cost(run: Array) -> int:
    return 2 if run.size > 1 and run[1] - run[0] > 1 else 1


def _take_run(x: Laid, dim: int, run: Array) -> Laid:
    start, step = int(run.min()), int(run[1] - run[0]) if run.size > 1 else 1
    if step <= 1:
        part = x.slice(dim, start, int(run.max()) + 1)
        return part.along("reverse", dim) if step < 0 else part.expand(_resized(x, dim, run.size))
    length = run.size * step
    if length > x.shape[dim]:
        return concatenate([_take_run(x, dim, run[:-1]), _take_run(x, dim, run[-1:])], dim)
    first = min(start, x.shape[dim] - length)
    rows = _split(x.slice(dim, first, first + length), dim, step)
    return rows.slice(dim + 1, start - first, start - first + 1).reshape(_resized(x, dim, run.size))


def _split(x: Laid, dim: int, inner: int) -> Laid:
    """`dim` as two that are stored side by side."""
    order = [
        new for old in x.order for new in ([dim, dim + 1] if old == dim else [old + (old > dim)])
    ]
    shape = _resized(x, dim, x.shape[dim] // inner, inner)
    return Laid(x.value.reshape([shape[other] for other in order]), tuple(order))


def _resized(x: Laid, dim: int, *sizes: int) -> tuple[int, ...]:
    return (*x.shape[:dim], *sizes, *x.shape[dim + 1 :])
