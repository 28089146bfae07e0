"""Finds a `tosa.resize` in the gathers and weighted sums that every interpolation has become."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.quantized.layout import Laid, channels_last
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Real
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.backends.tosa.quantized.windows import as_image, from_image
from torch_mlir_static.backends.tosa.values import Value, sizes_of
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.support.arrays import Array

_MAX_PARTS, _MAX_FACTOR, _MAX_SIZE = 2048, 256, 16383


class Sampling(NamedTuple):
    """Output `i` lies at `(i * step + offset) / parts` in the input."""

    parts: int
    step: int
    offset: int
    border: int

    def points(self, count: int) -> Array:
        return np.asarray((np.arange(count) * self.step + self.offset) / self.parts)


_UNCHANGED = Sampling(1, 1, 0, 0)


def _samplings(x: Laid, dim: int, count: int) -> Iterator[Sampling]:
    """By the centres of the pixels, by the corner pixels, by the first, and by rounding down."""
    size = x.shape[dim]
    if (
        x.ndim not in (3, 4)
        or dim < 2
        or not 1 < size < count <= min(_MAX_SIZE, size * _MAX_FACTOR)
    ):
        return
    for numbers in (
        (2 * count, 2 * size, size - count),
        (count - 1, size - 1, 0),
        (count, size, 0),
        (2 * count, 2 * size, -count),
    ):
        parts, step, offset = (number // math.gcd(*numbers) for number in numbers)
        border = step * (count - 1) - parts * (size - 1) + offset
        if parts <= min(_MAX_PARTS, step * _MAX_FACTOR) and border < parts:
            yield Sampling(parts, step, offset, border)


def nearest(x: Laid, dim: int, index: Array) -> Laid | None:
    """`numpy.take`, if it enlarges an image."""
    for sampling in _samplings(x, dim, index.size) if x.dtype == "i8" else ():
        if (np.floor(sampling.points(index.size) + 0.5).clip(0, x.shape[dim] - 1) == index).all():
            return _resize(x, dim, index.size, sampling, "NEAREST_NEIGHBOR")
    return None


@rule("sum sum.dim_IntList")
def bilinear(node: Node, _x: Real, *options: Any, known: Mapping[ir.Value, Real]) -> Wide:
    """sum(view(index_select(x)) * weights) -> resize, for the height and the width at once"""
    windows, weights = _operands_of(node, node.op.operands[0], "mul.Tensor")
    source, axis, index = _operands_of(node, _operands_of(node, windows, "view")[0], "index_select")
    x, dim = known.get(source), ops.constant(axis)
    places, shares = literals.read(index), literals.read(weights)
    x = x.linear() if isinstance(x, Coded) else x
    if not isinstance(x, Wide) or places is None or shares is None or options[0] != [dim + 1]:
        node.decline("it is no interpolation")
    shape, size = node.result.shape, x.shape[dim]
    count, is_first = shape[dim], x.ints.dtype == "i8"
    trailing = shares.shape[shares.ndim - (len(shape) + 1 - dim) :]
    if len(shape) != len(x.shape) or trailing[:2] != (count, places.size // count):
        node.decline("its weights are not one for each tap")
    if shares.size != places.size or x.scale.size > 1 or x.offset.size > 1:
        node.decline("it is no interpolation of one quantized image")
    places, shares = places.reshape(count, -1), shares.reshape(count, -1)
    can_resize = is_first or _earlier(x.ints, dim, "BILINEAR")
    for sampling in _samplings(x.ints, dim, count) if can_resize else ():
        if _is_linear(places, shares, sampling.points(count).clip(0, size - 1)):
            ints, parts = _resize(x.ints, dim, count, sampling, "BILINEAR"), sampling.parts
            least, most = ((end + x.zero) * parts for end in (x.least, x.most))
            return Wide(ints, least, most, x.scale / parts, x.offset - x.zero * x.scale)
    node.decline("tosa.resize has no such weights")


def _is_linear(places: Array, shares: Array, points: Array) -> bool:
    """Whether each row of taps weighs the two neighbours of its point by nearness, and no other."""
    neighbours = np.floor(points)[:, None] + [0, 1]
    is_on = places[:, None] == neighbours[:, :, None]
    errors = (is_on * shares[:, None]).sum(2) - (1 - abs(neighbours - points[:, None]))
    return bool(abs(errors).max() <= 1e-4 and abs(shares * ~is_on.any(1)).max() <= 1e-4)


def _operands_of(node: Node, value: ir.Value, name: str) -> list[ir.Value]:
    op = ops.producer(value)
    if op is None or ops.name_of(op) != f"aten.{name}":
        node.decline("it is no interpolation")
    return list(op.operands)


def _earlier(x: Laid, dim: int, mode: str) -> tuple[Value, Sampling] | None:
    """The image and the sampling of the other dim, if `x` is a resize of that alone."""
    operands = x.value.operands_of("resize") if x.order == channels_last(4) else None
    if operands is None or mode not in str(x.value.value.owner.attributes["mode"]):
        return None
    scale, offset, border = map(sizes_of, operands[1:])
    both = [Sampling(scale[2 * n], scale[2 * n + 1], offset[n], border[n]) for n in (0, 1)]
    return (operands[0], both[3 - dim]) if both[dim - 2] == _UNCHANGED else None


def _resize(x: Laid, dim: int, count: int, sampling: Sampling, mode: str) -> Laid:
    shape = (*x.shape[:dim], count, *x.shape[dim + 1 :])
    image, other = _earlier(x, dim, mode) or (as_image(x).stored(channels_last(4)), _UNCHANGED)
    y, z = (other, sampling) if dim == x.ndim - 1 else (sampling, other)
    operands = [y.parts, y.step, z.parts, z.step], [y.offset, z.offset], [y.border, z.border]
    sizes = [shape[0], *(1, *shape[2:])[-2:], shape[1]]
    dtype, attributes = (
        "i32" if mode == "BILINEAR" else "i8",
        {"mode": f"#tosa.resize_mode<{mode}>"},
    )
    resized = image.emit(
        "resize", image, *operands, shape=sizes, dtype=dtype, attributes=attributes
    )
    return from_image(resized, shape)
