"""Transposed, grouped and 3-d convolutions, as plain ones."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, replace
from typing import Any

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import Tensor, cat

_MAX_TOSA_GROUPS = 31
"""torch-mlir's TOSA makes a convolution for each group, and refuses more unless depthwise."""


@dataclass(frozen=True)
class Convolution:
    """The operands of `aten.convolution`."""

    x: Tensor
    weight: Tensor
    bias: Tensor | None
    stride: list[int]
    padding: list[int]
    dilation: list[int]
    transposed: bool
    output_padding: list[int]
    groups: int

    @staticmethod
    def of(*operands: Any) -> Convolution:
        """With one value for each dim, where PyTorch lets one stand for all."""
        rank = operands[0].rank - 2
        return Convolution(
            *(o * rank if isinstance(o, list) and len(o) == 1 else o for o in operands)
        )

    @property
    def extents(self) -> list[int]:
        """For each dim, the largest of its window, its stride and its padding."""
        options = zip(self.weight.shape[2:], self.dilation, self.stride, self.padding, strict=False)
        return [max(taps * dilation, *others) for taps, dilation, *others in options]

    def emit(self, shape: tuple[int, ...]) -> Tensor:
        return self.x.emit("convolution", *vars(self).values(), shape=shape)


@rule("convolution")
def untranspose(
    node: Node,
    *operands: Any,
    dilates: bool = True,
    pads_output: bool = True,
    max_rank: int = 3,
    max_extent: float = math.inf,
) -> Tensor:
    """conv_transpose(x, w) -> conv(x with zeros between its elements, flip(w))"""
    conv = Convolution.of(*operands)
    x, (inputs, outputs, *kernel) = conv.x, conv.weight.shape
    is_native = (
        conv.groups == 1
        and (dilates or max(conv.dilation) == 1)
        and (pads_output or not any(conv.output_padding))
        and len(kernel) <= max_rank
        and max(conv.extents) <= max_extent
        and all(map(operator.lt, conv.padding, kernel))
    )
    if not conv.transposed or is_native:
        node.decline("the back end has it")
    for axis, taps in enumerate(kernel):
        dim, reach = axis + 2, (taps - 1) * conv.dilation[axis]
        spread = x.unsqueeze(dim + 1).pad(dim + 1, 0, conv.stride[axis] - 1)
        x = spread.reshape(*x.resized(dim, x.shape[dim] * conv.stride[axis]))
        before = reach - conv.padding[axis]
        x = x.pad(dim, before, node.result.shape[dim] + reach - before - x.shape[dim])
    weight = conv.weight.reshape(conv.groups, inputs // conv.groups, outputs, *kernel).movedim(2, 1)
    weight = weight.reshape(conv.groups * outputs, inputs // conv.groups, *kernel)
    weight = weight.emit("flip", weight, list(range(2, weight.rank)))
    ones, zeros = [1] * len(kernel), [0] * len(kernel)
    plain = Convolution(x, weight, conv.bias, ones, zeros, conv.dilation, False, zeros, conv.groups)
    return plain.emit(node.result.shape)


@rule("convolution")
def by_planes(node: Node, *operands: Any) -> Tensor:
    """grouped conv3d(x, w) -> the sum over the depth of w of conv2d(planes of x, plane of w)"""
    conv = Convolution.of(*operands)
    if conv.x.rank != 5 or conv.groups == 1:
        node.decline("it is not a grouped 3-d one")
    batch, channels, depth, *image = node.result.shape
    x = conv.x.pad(2, conv.padding[0], conv.padding[0]).movedim(2, 1)
    terms = []
    for level in range(conv.weight.shape[2]):
        start = level * conv.dilation[0]
        planes = x.slice(1, start, start + (depth - 1) * conv.stride[0] + 1, conv.stride[0])
        weight = conv.weight.slice(2, level, level + 1).reshape(*conv.weight.resized(2))
        flat = Convolution(
            planes.reshape(batch * depth, *x.shape[2:]),
            weight,
            None if level else conv.bias,
            *(conv.stride[1:], conv.padding[1:], conv.dilation[1:], False, [0, 0], conv.groups),
        )
        terms.append(flat.emit((batch * depth, channels, *image)))
    return sum(terms[1:], terms[0]).reshape(batch, depth, channels, *image).movedim(1, 2)


@rule("convolution")
def halve_groups(node: Node, *operands: Any) -> Tensor:
    """conv(x, w, groups=32) -> cat([conv(half of x, half of w, groups=16), likewise the rest])"""
    conv = Convolution.of(*operands)
    outputs, inputs = conv.weight.shape[0] // conv.groups, conv.weight.shape[1]
    if conv.groups <= _MAX_TOSA_GROUPS or inputs == 1:
        node.decline("it has few groups, or is depthwise")
    parts = []
    for start, stop in (0, conv.groups // 2), (conv.groups // 2, conv.groups):
        half = replace(
            conv,
            x=conv.x.slice(1, start * inputs, stop * inputs),
            weight=conv.weight.slice(0, start * outputs, stop * outputs),
            bias=conv.bias and conv.bias.slice(0, start * outputs, stop * outputs),
            groups=stop - start,
        )
        parts.append(half.emit(node.result.resized(1, (stop - start) * outputs)))
    return cat(parts, 1)
