"""Sampling an image or a volume at a grid of points, as one gather and a weighted sum."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, where

_CUBIC_A = -0.75

Distance = TypeVar("Distance", Tensor, NDArray[Any])


@dataclass(frozen=True)
class GridSampler:
    mode: str
    """"nearest", "linear" or "cubic"."""
    padding: str
    """"zeros", "border" or "reflection"."""
    align_corners: bool
    reflects_points: bool = False
    """Whether a point is reflected before it is rounded, as in PyTorch. It tells for a tie."""

    def sample(self, x: Tensor, grid: Tensor) -> Tensor:
        """`grid` has a point's coordinates in its last dim, from -1 to 1 and the last dim first."""
        batch, channels, *sizes = x.shape
        count = math.prod(grid.shape[1:-1])
        points = grid.to_working_float().reshape(batch, count, len(sizes))
        # All are [batch, count, taps], and each axis multiplies the taps.
        rows = x.iota(batch).reshape(batch, 1, 1)
        weights = points.constant(np.ones((1, 1, 1)))
        inside = points.constant(np.ones((1, 1, 1)), BOOL)
        for axis, size in zip(reversed(range(len(sizes))), sizes, strict=True):
            places, shares, is_inside = self._taps(points.slice(2, axis, axis + 1), size)
            shape = batch, count, rows.shape[2] * places.shape[2]
            rows = ((rows * size).unsqueeze(3) + places.to(INDEX).unsqueeze(2)).reshape(*shape)
            weights = (weights.unsqueeze(3) * shares.unsqueeze(2)).reshape(*shape)
            inside = (inside.unsqueeze(3) & is_inside.unsqueeze(2)).reshape(*shape)
        table = x.movedim(1, -1).reshape(batch * math.prod(sizes), channels).to(weights.dtype)
        pixels = take(table, 0, rows)
        if self.padding == "zeros":  # A weight of 0 would leave NaN of an infinity at the edge.
            pixels = where(inside.unsqueeze(3), pixels, 0)
        samples = (pixels * weights.unsqueeze(3)).sum(2)
        return samples.movedim(2, 1).reshape(batch, channels, *grid.shape[1:-1]).to(x.dtype)

    def _taps(self, point: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """The pixels along one axis that each point reads, their weights, and which exist."""
        point += 1
        point = point * 0.5 * (size - 1) if self.align_corners else (point * size - 1) * 0.5
        if self.mode == "nearest":
            point = self._reflect(point, size) if self.reflects_points else point
            places, weights = point.unary("round"), point.full(point.shape, 1)
        elif self.mode == "linear":
            places = point.unary("floor") + point.constant([0, 1])
            weights = point.constant(1) - abs(places - point)
        else:
            places = point.unary("floor") + point.constant([-1, 0, 1, 2])
            distance = abs(places - point)
            weights = where(distance <= 1, *cubic_pieces(distance, _CUBIC_A))
        is_inside = (places >= 0) & (places < size)
        if self.padding == "zeros":
            weights = where(is_inside, weights, 0)
        places = self._reflect(places, size)
        # A NaN fails the comparison, and so cannot become an index.
        return where(places > 0, places.binary("minimum", size - 1), 0), weights, is_inside

    def _reflect(self, place: Tensor, size: int) -> Tensor:
        if self.padding != "reflection":
            return place
        period = max(2 * (size - self.align_corners), 1)
        half = 0 if self.align_corners else 0.5
        place -= ((place + half) / period).unary("floor") * period
        return abs(place.binary("minimum", place.constant(period - 2 * half) - place) + half) - half


def cubic_pieces(distance: Distance, a: float) -> tuple[Distance, Distance]:
    """Keys' cubic convolution kernel, for a distance up to 1 and for one from 1 to 2."""
    near = (distance * (a + 2) - (a + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * a
    return near, far
