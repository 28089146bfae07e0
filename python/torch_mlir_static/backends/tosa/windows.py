"""Level 8k allows kernels, strides and padding of up to 8,192. These rules are on `aten` ops."""

from dataclasses import replace
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules.convolutions import Convolution
from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import Tensor

MAX_WINDOW = 8192


def resize_fits(x: Tensor, result: Tensor) -> bool:
    """Whether `tosa.resize` can enlarge the image. Its scale's numerator may be a whole side."""
    sides = zip(x.shape[2:], result.shape[2:], strict=True)
    return all(after <= min(2048, 128 * before) for before, after in sides)


@rule("convolution", stage=Stage.TYPES, dynamic=True)
def in_float32(node: Node, x: Tensor, *rest: Any) -> Tensor:
    """conv(x: f64) -> to(conv(to(x, f32)), f64), which is what narrowing would make of it"""
    if x.dtype != "f64":
        node.decline("it is not in f64")
    narrow = [item.to("f32") if isinstance(item, Tensor) else item for item in (x, *rest)]
    return node.result.emit(node.name, *narrow, dtype="f32").to("f64")


@rule("convolution")
def split_window(node: Node, *operands: Any) -> Tensor:
    """conv(x, w) -> conv(x, half of w) + conv(x shifted, the rest); a long stride -> a gather"""
    conv, shape = Convolution.of(*operands), node.result.shape
    axis = next((n for n, extent in enumerate(conv.extents) if extent > MAX_WINDOW), None)
    if axis is None or conv.transposed:
        node.decline("its window is within the level")
    dim, taps = axis + 2, conv.weight.shape[axis + 2]
    stride, dilation = conv.stride[axis], conv.dilation[axis]
    x = conv.x.pad(dim, conv.padding[axis], conv.padding[axis])

    def part(start: int, stop: int) -> Tensor:
        """The sum over the taps from `start` to `stop`."""
        count, step, spacing = stop - start, stride, dilation if stop - start > 1 else 1
        if count * spacing > MAX_WINDOW:
            return part(start, start + count // 2) + part(start + count // 2, stop)
        first = start * dilation
        if stride > MAX_WINDOW:
            places = np.arange(shape[dim])[:, None] * stride + np.arange(count) * spacing + first
            piece, step, spacing = take(x, dim, places.ravel()), count, 1
        else:
            piece = x.slice(
                dim, first, first + (shape[dim] - 1) * stride + (count - 1) * spacing + 1
            )
        return replace(
            conv,
            x=piece,
            weight=conv.weight.slice(dim, start, stop),
            bias=None if start else conv.bias,
            stride=_with(conv.stride, axis, step),
            padding=_with(conv.padding, axis, 0),
            dilation=_with(conv.dilation, axis, spacing),
        ).emit(shape)

    return part(0, taps)


def _with(values: list[int], axis: int, value: int) -> list[int]:
    return [*values[:axis], value, *values[axis + 1 :]]
