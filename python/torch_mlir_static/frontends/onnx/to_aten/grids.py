"""GridSample in every mode and rank, as one gather and a weighted sum."""

import math

import numpy as np

from torch_mlir_static.frontends.onnx.to_aten.algebra import clamp, select, unary
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where

_CUBIC_A = -0.75


@rule("GridSample", "onnx")
def grid_sample(node: Node, x: Tensor, grid: Tensor) -> Tensor:
    """GridSample -> a gather and a weighted sum"""
    if not x.is_float:
        node.decline("it is of integers")
    batch, channels, *sizes = x.shape
    count = math.prod(grid.shape[1:-1])
    points = grid.to("f64" if grid.dtype == "f64" else "f32").reshape(batch, count, len(sizes))
    # Both are [batch, count, taps], and each axis multiplies the taps.
    rows = x.iota(batch).reshape(batch, 1, 1)
    weights = points.constant(np.ones((1, 1, 1)))
    for axis, size in enumerate(sizes):
        places, shares = _taps(node, select(points, 2, len(sizes) - 1 - axis).unsqueeze(2), size)
        shape = batch, count, rows.shape[2] * places.shape[2]
        rows = ((rows * size).unsqueeze(3) + places.to(INDEX).unsqueeze(2)).reshape(*shape)
        weights = (weights.unsqueeze(3) * shares.unsqueeze(2)).reshape(*shape)
    table = x.movedim(1, -1).reshape(batch * math.prod(sizes), channels).to(weights.dtype)
    samples = (take(table, 0, rows) * weights.unsqueeze(3)).sum(2)
    return samples.movedim(2, 1).reshape(*node.result.shape).to(x.dtype)


def _taps(node: Node, point: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The pixels along one axis that each point reads, and their weights."""
    aligned, mode = node.attributes.get("align_corners", 0), node.attributes.get("mode", "linear")
    point = (point + 1) * 0.5 * (size - 1) if aligned else ((point + 1) * size - 1) * 0.5
    if mode == "nearest":
        places, weights = unary("round", point), point.full(point.shape, 1)
    elif mode.endswith("linear"):
        places = unary("floor", point) + point.constant([0, 1])
        weights = point.constant(1) - abs(places - point)
    else:
        places = unary("floor", point) + point.constant([-1, 0, 1, 2])
        weights = _cubic(abs(places - point))
    padding = node.attributes.get("padding_mode", "zeros")
    if padding == "zeros":
        weights = where((places >= 0) & (places < size), weights, 0)
    elif padding == "reflection":
        period = max(2 * (size - aligned), 1)
        places = places - unary("floor", (places + 0.5) * (1 / period)) * period
        places = places.binary("minimum", places.constant(period - 1 + aligned) - places)
    # A NaN fails the comparison, and so cannot become an index.
    return where(places > 0, clamp(places, None, float(size - 1)), 0), weights


def _cubic(distance: Tensor) -> Tensor:
    near = (distance * (_CUBIC_A + 2) - (_CUBIC_A + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * _CUBIC_A
    return where(distance <= 1, near, far)
