"""The windows of a pool as gathers, and sums of blocks that overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules.sampling import Array, Taps, resample
from torch_mlir_static.rewrite.selection import MAX_RUNS, along, fits_table, take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where


@dataclass(frozen=True)
class Windows:
    """The windows along one dim. Each array is a column, with one row for each window."""

    starts: Array
    stops: Array
    """Data lies from 0 up to here."""
    taps: int
    dilation: int = 1

    @staticmethod
    def sliding(size: int, count: int, taps: int, step: int, before: int, gap: int) -> "Windows":
        starts = np.arange(count)[:, None] * step - before
        return Windows(starts, np.full_like(starts, size), taps, gap)

    def below(self, limit: Array | int) -> Array:
        """How many taps of each window lie below `limit`."""
        return np.asarray(np.clip(-((self.starts - limit) // self.dilation), 0, self.taps))

    @property
    def counts(self) -> Array:
        """How many taps of each window lie on data."""
        return self.below(self.stops) - self.below(0)

    def places(self, x: Tensor) -> tuple[Any, Any]:
        """[window, tap]: a place with data, and whether it is the tap's own.

        They are arrays, unless the windows overlap so much that these would be far larger than
        the dim. Then they are computed at run time, beside `x`.
        """
        first, last = self.below(0), self.below(self.stops)
        stand_in = np.where(first < last, self.starts + first * self.dilation, 0)
        size = self.starts.size * self.taps
        if fits_table(size) or size <= MAX_RUNS * self.stops.max():
            taps = np.arange(self.taps)
            inside = (taps >= first) & (taps < last)
            return np.where(inside, self.starts + taps * self.dilation, stand_in), inside
        low, high, start, other = (
            x.constant(column, INDEX) for column in (first, last, self.starts, stand_in)
        )
        tap = x.iota(self.taps)
        is_own = (tap >= low) & (tap < high)
        return where(is_own, start + tap * self.dilation, other), is_own


def largest(x: Tensor, windows: dict[int, Windows], places: Tensor | None) -> list[Tensor]:
    """The maximum of each window; with `places` to broadcast to `x`, also the first one's place."""
    for dim, window in reversed(windows.items()):
        dim, index = dim % x.rank, window.places(x)[0]
        candidates = places and take(places.expand(x.shape), dim, index)
        x, best = take(x, dim, index).max(dim + 1)
        if candidates:
            best = best.unsqueeze(dim + 1)
            chosen = best.emit("gather", candidates, dim + 1, best, False, dtype=INDEX)
            places = chosen.reshape(*x.shape)
    return [x, places.to("si64")] if places else [x]


def totals(x: Tensor, windows: dict[int, Windows], divisors: dict[int, Any]) -> Tensor:
    """The sum of each window. Along a dim of `divisors`, it is divided by that column or number."""
    dtype, x, taps = x.dtype, x.to_working_float(), {}
    for dim, window in windows.items():
        (places, inside), divisor = window.places(x), divisors.get(dim, 1)
        if isinstance(places, Tensor):
            dim %= x.rank
            inside = inside.reshape(*inside.shape, *[1] * (x.rank - 1 - dim))
            x = where(inside, take(x, dim, places), 0).sum(dim + 1)
            x *= x.constant(along(1 / np.ravel(divisor), dim, x.rank))
        else:
            taps[dim] = Taps(places, inside / divisor, is_ragged=True)
    return resample(x, taps).to(dtype)


def overlap_add(x: Tensor, image: Sequence[int], axes: Sequence[Sequence[int]]) -> Tensor:
    """`col2im` in any number of dims, to [batch and channel, *image].

    Each of `axes` is the kernel, the dilation, the stride, and the padding before and after.
    """
    kernel = [axis[0] for axis in axes]
    counts = [
        (size + before + after - gap * (taps - 1) - 1) // step + 1
        for size, (taps, gap, step, before, after) in zip(image, axes, strict=True)
    ]
    rank, planes = len(image), x.numel // math.prod(kernel + counts)
    in_pairs = [dim for axis in range(1, rank + 1) for dim in (axis, axis + rank)]
    x = x.reshape(planes, *kernel, *counts).permute([*in_pairs, 0])
    for size, count, (taps, gap, step, before, _) in zip(image, counts, axes, strict=True):
        x = _shifted_sum(x.reshape(taps, count, x.numel // (taps * count)), step, gap)
        x = x.pad(0, -before, before + size - x.shape[0]).movedim(0, 1)  # Done, it goes last.
    return x.reshape(planes, *image)


def _shifted_sum(x: Tensor, stride: int, dilation: int) -> Tensor:
    """The sums, by `tap * dilation + block * stride`, of the rows `x[tap, block]`."""
    taps, count, width = x.shape
    groups = -(-taps * dilation // stride)
    x = x.unsqueeze(1).pad(1, 0, dilation - 1).reshape(taps * dilation, count, width)
    x = x.pad(0, 0, groups * stride - taps * dilation).reshape(groups, stride, count, width)
    x = x.permute([0, 2, 1, 3] if groups <= count else [2, 0, 1, 3])
    # Read back with rows that are one shorter, each row starts one place later than the last.
    rows, length = x.shape[0], groups + count - 1
    x = x.pad(1, 0, rows).reshape(rows * (length + 1), stride * width).slice(0, 0, rows * length)
    return x.reshape(rows, length * stride, width).sum(0)
