"""Resampling one dim: each output element is a weighted sum of a few input elements."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite.grids import cubic_pieces
from torch_mlir_static.rewrite.selection import along, take
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, where

Array = NDArray[Any]


@dataclass(frozen=True)
class Taps:
    """Output `i` is the sum over `k` of `weights[i, k] * input[places[i, k]]`."""

    places: Array
    weights: Array
    is_ragged: bool = False
    """Whether a weight of 0 only fills up a short row. Its element then counts for nothing, even
    if it is infinite or NaN. Elsewhere PyTorch multiplies by 0 too."""


@dataclass(frozen=True)
class Kernel:
    radius: int
    weight: Callable[[Array], Array]
    """Of the distance from the sampled point."""


LINEAR = Kernel(1, lambda distance: np.maximum(1 - distance, 0))


def cubic(a: float) -> Kernel:
    """Keys' cubic convolution kernel."""

    def weight(d: Array) -> Array:
        near, far = cubic_pieces(d, a)
        return np.where(d <= 1, near, np.where(d < 2, far, 0))

    return Kernel(2, weight)


def interpolating(
    points: Array, size: int, kernel: Kernel, stretch: float = 1, exclude_outside: bool = False
) -> Taps:
    """Sample a dim of this size at `points`. A `stretch` above 1 widens the kernel to antialias.

    Taps beyond the ends repeat the edge element, unless they are excluded.
    """
    reach = int(np.ceil(kernel.radius * stretch))
    points = points.astype(np.float64)[:, None]
    places = np.floor(points).astype(np.int64) + np.arange(1 - reach, reach + 1)
    weights = kernel.weight(np.abs(places - points) / stretch)
    if exclude_outside:
        weights = weights * ((places >= 0) & (places < size))
    total = weights.sum(axis=1, keepdims=True)
    weights = weights / np.where(total == 0, 1, total)
    return Taps(places.clip(0, size - 1), weights, is_ragged=exclude_outside or stretch > 1)


def resample(x: Tensor, taps: dict[int, Taps]) -> Tensor:
    """Apply `taps` to their dims, one after the other: those that shrink most go first."""
    dtype = x.dtype
    x = x.to_working_float()
    for dim in sorted(taps, key=lambda dim: len(taps[dim].places) / x.shape[dim]):
        x = _resample_dim(x, dim % x.rank, taps[dim])
    return x.to(dtype)


def _resample_dim(x: Tensor, dim: int, taps: Taps) -> Tensor:
    """Gathers, not a matrix product: that would spread one infinity over the whole dim as NaN."""
    used = taps.weights.any(axis=0)
    places, weights = taps.places[:, used], taps.weights[:, used]
    if (weights == 1).all() and weights.shape[1] == 1:
        return take(x, dim, places[:, 0])
    windows = take(x, dim, places)
    if taps.is_ragged and not weights.all():
        windows = where(x.constant(along(weights != 0, dim, windows.rank), BOOL), windows, 0)
    return (windows * x.constant(along(weights, dim, windows.rank))).sum(dim + 1)
