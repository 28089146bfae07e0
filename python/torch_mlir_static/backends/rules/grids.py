"""`grid_sample` on images, as ONNX's GridSample gives it."""

import numpy as np

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along, take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where

_BILINEAR, _NEAREST = 0, 1
_ZEROS, _BORDER = 0, 1


@rule("grid_sampler")
def grid_sample(
    node: Node, x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool
) -> Tensor:
    """grid_sampler(x, grid) -> the sum over the corners of index_select(pixels) * weight"""
    if x.rank != 4 or mode not in (_BILINEAR, _NEAREST) or padding not in (_ZEROS, _BORDER):
        node.decline("it is not 2-d, linear or nearest, with zeros or the border")
    batch, channels, height, width = x.shape
    pixels = x.movedim(1, -1).reshape(batch * height * width, channels)
    images = x.constant(along(np.arange(batch) * height * width, 0, 3), INDEX)
    across, down = (
        _neighbours(grid.slice(3, axis, axis + 1), size, mode, padding, align_corners)
        for axis, size in enumerate((width, height))
    )
    terms = [
        take(pixels, 0, (row * width + column).reshape(*grid.shape[:3]) + images)
        * (row_weight * column_weight).to(x.dtype)
        for row, row_weight in down
        for column, column_weight in across
    ]
    return sum(terms[1:], terms[0]).movedim(-1, 1)


def _neighbours(
    grid: Tensor, size: int, mode: int, padding: int, align_corners: bool
) -> list[tuple[Tensor, Tensor]]:
    """The pixels along one dim that each point draws on, with their weights: 0 if outside."""

    def clamped(place: Tensor) -> Tensor:
        return place.binary("maximum", 0).binary("minimum", size - 1)

    point = (grid + 1) * ((size - 1) / 2) if align_corners else ((grid + 1) * size - 1) * 0.5
    point = clamped(point) if padding == _BORDER else point
    if mode == _NEAREST:
        pairs = [(point.unary("round"), point.constant(1))]
    else:
        low = point.unary("floor")
        pairs = [(low, low + 1 - point), (low + 1, point - low)]
    return [
        (
            where(~place.is_nan(), clamped(place), 0).to(INDEX),
            where(clamped(place).eq(place), weight, 0),
        )
        for place, weight in pairs
    ]
