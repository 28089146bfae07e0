"""The rules for pools."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from torch_mlir_static.backends.tosa.quantized import codings, reals
from torch_mlir_static.backends.tosa.quantized.choices import comparable
from torch_mlir_static.backends.tosa.quantized.layout import Laid, dense
from torch_mlir_static.backends.tosa.quantized.products import Convolution
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Real
from torch_mlir_static.backends.tosa.quantized.weights import Weight
from torch_mlir_static.backends.tosa.quantized.windows import Window, from_image
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.support.arrays import Array

Sizes = list[int]


def _pool(node: Node, name: str, codes: Laid, window: Window, *zeros: int, **more: str) -> Laid:
    x, attributes = window.over(codes)
    attributes |= {"kernel": dense(window.kernel), **more}
    operands = [x.constant(zero, shape=[1]) for zero in zeros]
    pooled = x.emit(name, x, *operands, shape=window.shape(x, x.shape[-1]), attributes=attributes)
    return from_image(pooled, node.result.shape)


def _window(node: Node, kernel: Sizes, stride: Sizes, padding: Sizes) -> Window:
    if node.result.rank != 2 + int(node.name[-2]):
        node.decline("its image has no batch")
    return Window.of(node.result.shape, kernel, stride or kernel, padding, [1])


@rule("max_pool1d max_pool2d")
def max_pool(node: Node, x: Real, kernel: Sizes, stride: Sizes, padding: Sizes, *_: Any) -> Real:
    """max_pool2d(x) -> max_pool2d of the codes"""
    (codes,), meaning = comparable(node, [x])
    if codes.dtype != "i8":
        node.decline("neither its operand nor its result is quantized")
    return meaning(_pool(node, "max_pool2d", codes, _window(node, kernel, stride, padding)))


@rule("avg_pool1d avg_pool2d")
def avg_pool(node: Node, x: Real, kernel: Sizes, stride: Sizes, padding: Sizes, *rest: Any) -> Real:
    """avg_pool2d(x) -> avg_pool2d if the scale stays; else the exact sums of the windows"""
    shape, window = node.result.shape, _window(node, kernel, stride, padding)
    counts_padding = rest[1] and any(window.padding)
    coding = codings.ahead(node.result.value)
    if coding and reals.lies_on(x, coding) and isinstance(x, Coded) and not counts_padding:
        zeros = [coding.zero_point] * 2
        return Coded.of(
            _pool(node, "avg_pool2d", x.encode(coding), window, *zeros, acc_type="i32"), coding
        )
    area = math.prod(window.kernel)
    if area == math.prod(x.shape[2:]) and not any(window.padding):
        return reals.widen(x).sum(range(2, len(shape))).scaled(1 / area)
    ones = np.ones((shape[1], 1, *window.kernel), np.int8)
    weight = Weight(ones, np.ones(()), np.zeros((), np.int64), None)
    layer = Convolution(reals.narrow(x), weight, window, groups=shape[1])
    sums = layer.result(shape, 1, partial(from_image, shape=shape))
    return sums.scaled(1 / (area if rest[1] else _areas(window, x.shape).reshape(shape[2:])))


def _areas(window: Window, shape: tuple[int, ...]) -> Array:
    """How much of the image each window holds."""
    lengths = []
    for axis, size in enumerate((1, *shape[2:])[-2:]):
        starts = np.arange(window.counts[axis]) * window.stride[axis] - window.padding[axis]
        lengths.append(np.minimum(starts + window.kernel[axis], size) - np.maximum(starts, 0))
    return np.asarray(reduce(np.multiply.outer, lengths))
