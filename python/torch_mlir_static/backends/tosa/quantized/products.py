"""The rules for convolutions and products of matrices: int8 operands, and exact sums in i32."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from torch_mlir_static.backends.tosa.quantized import integers, picking, reals
from torch_mlir_static.backends.tosa.quantized.integers import compact, varying_dims
from torch_mlir_static.backends.tosa.quantized.layout import Laid, channels_last, concatenate, dense
from torch_mlir_static.backends.tosa.quantized.reals import Constant, Real
from torch_mlir_static.backends.tosa.quantized.weights import Weight
from torch_mlir_static.backends.tosa.quantized.wide import ROOM, Wide
from torch_mlir_static.backends.tosa.quantized.windows import Window, as_image, from_image
from torch_mlir_static.backends.tosa.values import Value
from torch_mlir_static.rewrite import DeclinedError, Node, rule
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.support.arrays import Array

_MAX_DEPTH = 2**15
"""A linear layer with more inputs goes in parts, for its sums to fit in 32 bits and on an NPU."""


@dataclass(frozen=True, eq=False)
class Convolution:
    x: Wide
    weight: Weight
    """`[outputs, inputs of a group, *kernel]`."""
    window: Window
    groups: int = 1
    is_transposed: bool = False

    def result(self, shape: Sequence[int], channel: int, finish: Callable[[Value], Laid]) -> Wide:
        """`finish` gives the sums this `shape`, in which `channel` is the dim of the outputs."""
        weight, outputs = self.weight, len(self.weight.codes)
        if any(
            varying_dims(a, weight.codes.ndim) not in ([], [0]) for a in (weight.scale, weight.zero)
        ):
            raise DeclinedError("the scales of its weight are not one for each output")
        scale = along(self.x.unit * weight.scale.ravel(), channel, len(shape))
        centred = weight.codes.reshape(outputs, -1) - weight.zero.reshape(-1, 1).astype(np.int16)
        bound = _checked(self.x.bound * int(abs(centred).sum(1, dtype=np.int64).max()))

        def biased(bias: Array, amount: Array) -> Wide | None:
            with np.errstate(all="ignore"):
                total = bias + np.rint(amount / scale)
            is_by_channel = varying_dims(total, len(shape)) in ([], [channel])
            if not is_by_channel or not abs(total).max() < ROOM:
                return None
            return emit(total)

        def emit(bias: Array) -> Wide:
            ints = finish(self._sums(np.broadcast_to(bias.ravel(), outputs)))
            most = bound + int(abs(bias).max())
            return Wide(ints, -most, most, scale, with_bias=partial(biased, bias))

        return emit(np.zeros(()))

    def _sums(self, bias: Array) -> Value:
        """One op, unless it has groups and is not depthwise."""
        x, codes = self.x.ints, self.weight.codes
        zeros = np.broadcast_to(self.weight.zero.ravel(), len(codes))
        if self.groups == 1 or (codes.shape[1] == 1 and x.ndim < 5):
            return self._group(x, codes, zeros, bias).value
        inputs, split = codes.shape[1], partial(np.split, indices_or_sections=self.groups)
        parts = [
            replace(self, groups=1)._group(x.slice(1, n * inputs, (n + 1) * inputs), *arrays)
            for n, arrays in enumerate(zip(split(codes), split(zeros), split(bias), strict=True))
        ]
        return concatenate(parts, -1).value

    def _group(self, x: Laid, codes: Array, zeros: Array, bias: Array) -> Laid:
        """TOSA's weights have one zero point. Several are taken off as `zero * sum(window)`."""
        if (zeros == zeros[0]).all():
            return self._emit(x, codes, int(zeros[0]), bias)
        ones = np.ones_like(codes if self.groups > 1 else codes[:1])
        totals = replace(self, weight=replace(self.weight, name=None))._emit(
            x, ones, 0, bias[:1] * 0
        )
        excess = integers.multiply(totals, totals.constant(zeros))
        return integers.add(self._emit(x, codes, 0, bias), excess, "sub")

    def _emit(self, image: Laid, codes: Array, zero: int, bias: Array) -> Laid:
        window, outputs = self.window, len(codes)
        kernel = np.moveaxis(codes.reshape(outputs, -1, *window.kernel), 1, -1)
        if self.is_transposed:
            name, x = "transpose_conv2d", as_image(image).stored(channels_last(4))
            attributes = {"stride": dense(window.stride), "out_pad": dense(self._out_pads(x))}
        else:
            name, (x, attributes) = f"conv{len(window.kernel)}d", window.over(image)
            attributes["dilation"] = dense(window.dilation)
        if self.groups > 1:
            name = "depthwise_conv2d"
            kernel = kernel.reshape(self.groups, -1, *window.kernel).transpose(2, 3, 0, 1)
        operands = (
            self.weight.emit(x, kernel),
            x.constant(np.broadcast_to(bias, outputs), "i32", [outputs]),
            x.constant(self.x.zero, shape=[1]),
            x.constant(zero, shape=[1]),
        )
        options: Any = {"shape": window.shape(x, outputs), "dtype": "i32"}
        return Laid.plain(
            x.emit(name, x, *operands, attributes={**attributes, "acc_type": "i32"}, **options)
        )

    def _out_pads(self, x: Value) -> list[int]:
        pads, window = [], self.window
        for axis, (size, before) in enumerate(zip(x.shape[1:], window.padding, strict=False)):
            whole = (size - 1) * window.stride[axis] + window.kernel[axis]
            pads += [-before, window.counts[axis] + before - whole]
        return pads


def _checked(bound: int) -> int:
    if bound >= 2**31 - ROOM:
        raise DeclinedError("its sums may overflow 32 bits")
    return bound


@rule("convolution")
def convolution(node: Node, x: Real, weight: Real, bias: Real | None, *options: Any) -> Wide:
    """convolution(x, w, b) -> conv2d, depthwise_conv2d, transpose_conv2d or conv3d"""
    stride, padding, dilation, is_transposed, _, groups = options
    shape = node.result.shape
    if is_transposed:
        weight = weight.moved(lambda w: w.transpose([1, 0, *range(2, len(shape))]))
    window = Window.of(shape, weight.shape[2:], stride, padding, dilation)
    kernel = Weight.of(weight)
    layer = Convolution(reals.narrow(x), kernel, window, groups, is_transposed)
    sums = layer.result(shape, 1, partial(from_image, shape=shape))
    if bias is None:
        return sums
    if not isinstance(bias, Constant):
        node.decline("its bias is not constant")
    return sums.shifted(along(bias.values, 1, len(shape)))


@rule("mm bmm matmul")
def matmul(node: Node, x: Real, y: Real) -> Wide:
    """matmul(x, w) -> conv2d with a kernel of 1 by 1; matmul(x, y) -> matmul"""
    shape = node.result.shape
    if min(len(x.shape), len(y.shape)) < 2:
        column = y if len(y.shape) > 1 else y.moved(lambda v: v.reshape((*y.shape, 1)))
        row = x if len(x.shape) > 1 else x.moved(lambda v: v.reshape((1, *x.shape)))
        return _product(row, column).moved(lambda v: v.reshape(shape))
    return _product(x, y)


def _product(x: Real, y: Real) -> Wide:
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    shape = (*batch, x.shape[-2], y.shape[-1])
    if isinstance(y, Constant) and (matrix := _one_matrix(y)) and x.shape[:-2] == batch:
        return _linear(reals.narrow(x), Weight.of(matrix.moved(np.transpose)), shape)
    if isinstance(x, Constant) and (matrix := _one_matrix(x)) and y.shape[:-2] == batch:
        order = [*range(len(batch)), len(batch) + 1, len(batch)]
        flipped = reals.narrow(y.moved(lambda v: v.transpose(order)))
        sums = _linear(flipped, Weight.of(matrix), [shape[dim] for dim in order])
        return sums.moved(lambda v: v.transpose(order))
    like = reals.narrow(y if isinstance(x, Constant) else x).ints.value
    a, b = (
        _factor(item, like).moved(partial(picking.expand, shape=(*batch, *item.shape[-2:])))
        for item in (x, y)
    )
    left, right = (v.ints.stored().reshape([math.prod(batch), *v.shape[-2:]]) for v in (a, b))
    zeros = [left.constant(v.zero, shape=[1]) for v in (a, b)]
    ints = left.emit("matmul", left, right, *zeros, shape=[left.shape[0], *shape[-2:]], dtype="i32")
    bound = _checked(a.bound * b.bound * x.shape[-1])
    return Wide.of(Laid.plain(ints.reshape(shape)), -bound, bound, a.unit * b.unit)


def _factor(x: Real, like: Value) -> Wide:
    if not isinstance(x, Constant):
        return reals.narrow(x)
    weight = Weight.of(x)
    if weight.scale.size > 1 or weight.zero.size > 1:
        raise DeclinedError("its batch of weights has more than one scale")
    codes, zero = Laid.plain(weight.emit(like, weight.codes)), weight.zero.item()
    return Wide(codes, -128 - zero, 127 - zero, weight.scale.reshape(()), zero=zero)


def _one_matrix(x: Constant) -> Constant | None:
    """The matrix that a batch repeats."""
    arrays = [compact(a) for a in (x.data, x.scale, x.zero) if a is not None and a.ndim > 2]
    if any(math.prod(array.shape[:-2]) > 1 for array in arrays):
        return None
    return x.moved(lambda v: v[(0,) * (v.ndim - 2)])


def _linear(x: Wide, weight: Weight, shape: Sequence[int]) -> Wide:
    """The rows of `x` are the pixels of an image, in whatever order they are stored."""
    last, (outputs, inputs) = len(shape) - 1, weight.codes.shape
    if inputs > _MAX_DEPTH:

        def part(start: int, stop: int) -> Wide:
            columns = replace(weight, codes=weight.codes[:, start:stop])
            return _linear(replace(x, ints=x.ints.slice(last, start, stop)), columns, shape)

        return part(0, inputs // 2).add(part(inputs // 2, inputs))
    order, rows = (*(dim for dim in x.ints.order if dim != last), last), math.prod(shape[:-1])
    image = Laid(x.ints.stored(order).reshape([1, 1, rows, inputs]), channels_last(4))
    window = Window.of((1, outputs, 1, rows), [1], [1], [0], [1])
    return Convolution(replace(x, ints=image), weight, window).result(
        shape, last, lambda sums: Laid(sums.reshape([shape[dim] for dim in order]), order)
    )
