"""Pools over boxes. RoiAlign's mean is two matrix products, with weights for each axis."""

from functools import reduce
from itertools import product
from typing import NamedTuple

from torch_mlir_static.frontends.onnx.to_aten.algebra import clamp, matmul, select, unary
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, cat, where


class _Samples(NamedTuple):
    """Along one axis, by box, bin and sample."""

    points: Tensor
    counts: Tensor
    """Whether each is of the bin, and near enough to the image."""
    number: Tensor


@rule("RoiAlign", "onnx")
def roi_align(node: Node, x: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
    """RoiAlign -> weights of the rows @ x @ weights of the columns"""
    (batch, channels, height, width), (count, _, high, wide) = x.shape, node.result.shape
    if not node.result.numel:
        return node.result.full(node.result.shape, 0)
    corners = boxes.to("f32") * node.attributes.get("spatial_scale", 1.0)
    down = _samples(node, select(corners, 1, 1), select(corners, 1, 3), high, height)
    across = _samples(node, select(corners, 1, 0), select(corners, 1, 2), wide, width)
    if node.attributes.get("mode", "avg") != "avg":
        return _largest(node, x, images, down, across)
    rows, columns = _weights(down, height), _weights(across, width)
    is_own = images.reshape(count, 1, 1, 1).eq(x.iota(batch).to("si64").unsqueeze(1))
    rows = where(is_own, rows.unsqueeze(2), 0).reshape(count * high, batch * height)
    table = x.permute([0, 2, 1, 3]).reshape(batch * height, channels * width)
    strips = matmul(rows.to(x.dtype), table).reshape(count, high * channels, width)
    y = matmul(strips, columns.to(x.dtype).permute([0, 2, 1]))
    return y.reshape(count, high, channels, wide).permute([0, 2, 1, 3])


def _samples(node: Node, start: Tensor, end: Tensor, bins: int, size: int) -> _Samples:
    start, length = (item.reshape(start.numel, 1, 1) for item in (start, end - start))
    if node.attributes.get("coordinate_transformation_mode", "half_pixel") == "half_pixel":
        start = start - 0.5
    else:
        length = clamp(length, 1.0, None)
    extent = length / bins
    starts = start + extent * start.iota(bins).to("f32").unsqueeze(1)
    if (ratio := node.attributes.get("sampling_ratio", 0)) > 0:
        samples, numbers = start.constant(ratio), start.iota(ratio).to("f32")
    else:
        samples = unary("ceil", extent)
        samples = where((samples - 1) * bins >= length, samples - 1, samples)  # Inexact division.
        # Samples lie over half a pixel apart, so only so many of a bin fall into the image.
        skipped = unary("floor", (starts + 1) * -1 * samples / clamp(extent, 1e-6, None) - 0.5)
        numbers = clamp(skipped, 0.0, None) + start.iota(2 * size + 5).to("f32")
    points = starts + (numbers + 0.5) * extent / clamp(samples, 1.0, None)
    counts = (points >= -1) & (points <= size) & (numbers < samples)
    return _Samples(clamp(points, 0.0, size - 1.0), counts, clamp(samples, 1.0, None))


def _weights(samples: _Samples, size: int) -> Tensor:
    """[box, bin, pixel]: the share of each pixel in the mean of a bin's samples."""
    distances = samples.points.unsqueeze(3) - samples.points.iota(size).to("f32")
    shares = where(samples.counts.unsqueeze(3), clamp(-abs(distances) + 1, 0.0, None), 0)
    return shares.sum(2) / samples.number


def _largest(node: Node, x: Tensor, images: Tensor, down: _Samples, across: _Samples) -> Tensor:
    """As ONNX has it: the largest product of a sample's neighbour and that neighbour's share."""
    if node.attributes["mode"] != "max":
        node.reject(f"it has the unknown mode {node.attributes['mode']!r}")
    if node.attributes.get("sampling_ratio", 0) <= 0:
        node.refuse("in the mode 'max' it needs a sampling_ratio")
    (batch, channels, height, width), (count, _, high, wide) = x.shape, node.result.shape
    rows, row_shares = (
        item.reshape(count, item.numel // count, 1) for item in _neighbours(down, height)
    )
    columns, column_shares = (
        item.reshape(count, 1, item.numel // count) for item in _neighbours(across, width)
    )
    places = (images.to(INDEX).reshape(count, 1, 1) * height + rows) * width + columns
    pixels = take(x.permute([0, 2, 3, 1]).reshape(batch * height * width, channels), 0, places)
    terms = pixels * (row_shares * column_shares).to(x.dtype).unsqueeze(3)
    taps = rows.shape[1] // high
    terms = terms.reshape(count * high, taps, wide * taps, channels).max(1)[0]
    y = terms.reshape(count * high * wide, taps, channels).max(1)[0]
    return y.reshape(count, high, wide, channels).permute([0, 3, 1, 2])


def _neighbours(samples: _Samples, size: int) -> tuple[Tensor, Tensor]:
    """[box, bin, neighbour]: the two pixels beside each sample, and their shares in it."""
    low = unary("floor", samples.points)
    rest = samples.points - low
    shares = [where(samples.counts, share, 0) for share in (-rest + 1, rest)]
    return cat([low, clamp(low + 1, None, size - 1.0)], 2).to(INDEX), cat(shares, 2)


@rule("MaxRoiPool", "onnx")
def roi_pool(node: Node, x: Tensor, boxes: Tensor) -> Tensor:
    """MaxRoiPool -> the largest of four blocks that cover each bin, from a table of such blocks"""
    count, channels, high, wide = node.result.shape
    if not (node.result.numel and x.numel):
        return node.result.full(node.result.shape, 0)
    scaled = boxes.to("f32") * node.attributes.get("spatial_scale", 1.0)
    corners = unary("floor", abs(scaled) + 0.5) * unary("sign", scaled)
    left, top, right, bottom = (corners.slice(1, n, n + 1) for n in range(1, 5))
    rows, has_rows = _blocks(top, bottom, high, x.shape[2])
    columns, has_columns = _blocks(left, right, wide, x.shape[3])
    table = _maxima(_maxima(x.permute([0, 2, 3, 1]), 1), 2)
    batch, height, width, _ = table.shape
    table, firsts = table.reshape(batch * height * width, channels), boxes.slice(1, 0, 1).to(INDEX)
    places = (
        ((firsts * height + row) * width).unsqueeze(2) + column.unsqueeze(1)
        for row, column in product(rows, columns)
    )
    y = reduce(_larger, (take(table, 0, each) for each in places))
    is_filled = has_rows.unsqueeze(2) & has_columns.unsqueeze(1)
    return where(is_filled.reshape(count, high, wide, 1), y, 0).permute([0, 3, 1, 2])


def _larger(a: Tensor, b: Tensor) -> Tensor:
    return a.binary("maximum", b)


def _maxima(x: Tensor, dim: int) -> Tensor:
    """One after another along `dim`: the largest of the 1, 2, 4... elements from each place on."""
    size, levels = x.shape[dim], [x]
    for level in range(size.bit_length() - 1):
        last = levels[-1]
        levels.append(_larger(last, last.pad(dim, -(2**level), 2**level)))
    return cat(levels, dim)


def _blocks(first: Tensor, last: Tensor, bins: int, size: int) -> tuple[list[Tensor], Tensor]:
    """[box, bin]: the two places in `_maxima` that cover a bin, and whether it has any pixel."""
    extent, steps = clamp(last - first + 1, 1.0, None) / bins, first.iota(bins).to("f32")
    start = clamp(unary("floor", extent * steps) + first, 0.0, float(size))
    end = clamp(unary("ceil", extent * (steps + 1)) + first, 0.0, float(size))
    offset, length = first.constant(0), first.constant(1)
    for level in range(1, size.bit_length()):
        fits = end - start >= 2**level
        offset = where(fits, first.constant(level * size), offset)
        length = where(fits, first.constant(2**level), length)
    places = (clamp(each, 0.0, size - 1.0) + offset for each in (start, end - length))
    return [each.to(INDEX) for each in places], end > start
