"""Result shapes for the operators whose operands are shapes themselves.

ONNX's own inference needs all of such an operand, and forgets how sizes relate. These rules work
element by element. Each gives the shape of the one result, whose dtype ONNX's inference finds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError
from torch_mlir_static.frontends.onnx.sizes import (
    Size,
    at_least,
    differ,
    exact_quotient,
    product,
    unknown_size,
)

_TO_THE_END = 2**62
"""Exporters write a bound such as INT64_MAX for a slice that has none."""


def _as_size(node: Node, number: Size) -> Size:
    if isinstance(number, int) and number < 0:
        node.reject(f"it would give the negative size {number}")
    return number if at_least(number, 0) else unknown_size()


def _reshape(node: Node) -> Sequence[Size]:
    source, target = node.tensor(0).shape, node.sizes(1)
    if target.count(-1) > 1:
        node.reject(f"the new shape {target} has more than one -1")
    shape: list[Size] = []
    for axis, size in enumerate(target):
        if size == 0 and not node.attributes.get("allowzero"):
            size = unknown_size() if source is None else source[node.axis(axis, len(source))]
        shape.append(unknown_size() if size == -1 else _as_size(node, size))
    if source is None:
        return shape
    count = product(source)
    free = [axis for axis, size in enumerate(target) if not at_least(size, 0)]
    rest = product(size for axis, size in enumerate(shape) if axis not in free)
    quotient = exact_quotient(count, rest)
    fits = quotient is not None if free else count == rest
    if not fits and isinstance(count, int) and isinstance(rest, int):
        node.reject(f"{count} elements do not fit the new shape {target}")
    if len(free) == 1 and quotient is not None:
        shape[free[0]] = quotient
    return shape


def _flatten(node: Node) -> Sequence[Size]:
    shape, axis = node.shape(), node.attributes.get("axis", 1)
    return product(shape[:axis]), product(shape[axis:])


def _squeeze(node: Node) -> Sequence[Size]:
    shape = node.shape()
    if node.has(1) and node.tensor(1).count:
        axes = node.axes(1, len(shape))
    elif node.tensor(0).static_shape is None:
        raise UnknownError
    else:
        axes = [axis for axis, size in enumerate(shape) if size == 1]
    for axis in axes:
        if differ(shape[axis], 1):
            node.reject(f"axis {axis} does not have size 1")
    return [size for axis, size in enumerate(shape) if axis not in axes]


def _expand(node: Node) -> Sequence[Size]:
    shape = []
    for own, wanted in zip_longest(node.shape()[::-1], node.sizes(1)[::-1], fillvalue=1):
        if own == 1 or wanted in (1, own):
            shape.append(_as_size(node, wanted) if own == 1 else own)
        elif isinstance(own, int) and isinstance(wanted, int):
            node.reject(f"it does not broadcast to {node.sizes(1)}")
        else:
            fixed = (_as_size(node, size) for size in (own, wanted) if isinstance(size, int))
            shape.append(next(fixed, unknown_size()))
    return shape[::-1]


def _concat(node: Node) -> Sequence[Size]:
    shapes = [node.shape(index) for index in range(len(node.inputs))]
    if len({len(shape) for shape in shapes}) != 1:
        node.reject("their ranks differ")
    axis = node.axis(node.attribute("axis"), len(shapes[0]))
    # As in onnxruntime, the other dims of an empty operand do not matter.
    filled = [shape for shape in shapes if 0 not in shape] or shapes
    result: list[Size] = []
    for index, sizes in enumerate(zip(*filled, strict=True)):
        fixed = {size for size in sizes if isinstance(size, int)}
        if index != axis and len(fixed) > 1:
            node.reject(f"they differ along axis {index}")
        result.append(sum(sizes) if index == axis else next(iter(fixed), sizes[0]))
    return result


class Cut(NamedTuple):
    """What a Slice does along one axis."""

    axis: int
    start: Size
    end: Size
    step: Size

    def indices(self, size: int) -> range:
        if not (isinstance(self.start, int) and isinstance(self.end, int)):
            raise UnknownError
        if not isinstance(self.step, int):
            raise UnknownError
        start = self.start
        if self.step < 0:  # Unlike Python, ONNX clamps this start to the first element.
            start = max(start, -size)
        # onnxruntime reads the largest integers as "no bound" in either direction.
        end = None if self.end in (2**31 - 1, 2**63 - 1) and self.step < 0 else self.end
        return range(size)[start : end : self.step]


def cuts(node: Node) -> list[Cut]:
    starts, ends = node.sizes(1), node.sizes(2)
    axes = node.axes(3, len(node.shape())) if node.has(3) else range(len(starts))
    steps = node.sizes(4) if node.has(4) else [1] * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps) <= len(node.shape()):
        node.reject("its starts, ends, axes and steps do not match in length")
    if 0 in steps:
        node.reject("a step is 0")
    return list(map(Cut, axes, starts, ends, steps))


def _slice(node: Node) -> Sequence[Size]:
    shape = list(node.shape())
    for cut in cuts(node):
        size = shape[cut.axis]
        if isinstance(size, int) and all(isinstance(part, int) for part in cut):
            shape[cut.axis] = len(cut.indices(size))
            continue
        start, end = _position(cut.start, size), _position(cut.end, size)
        if cut.step == 1 and start is not None and end is not None and at_least(end, start):
            shape[cut.axis] = end - start
        else:
            shape[cut.axis] = unknown_size()
    return shape


def _position(bound: Size, size: Size) -> Size | None:
    """Where the bound of a forward slice falls, if that is certain."""
    if at_least(bound, _TO_THE_END) or at_least(bound, size):
        return size
    position = bound + size if at_least(-1, bound) else bound
    return position if at_least(position, 0) and at_least(size, position) else None


def _range(node: Node) -> Sequence[Size]:
    start, limit, step = map(node.scalar, range(3))
    if step == 0:
        node.reject("its step is 0")
    span = limit - start
    if isinstance(span, float):
        if not math.isfinite(span / step):
            node.reject("its bounds are not finite")
        return [max(0, math.ceil(span / step))]
    if isinstance(span, int) and isinstance(step, int):
        return [max(0, -(-span // step))]
    count = exact_quotient(span, step)
    return [count if count is not None and at_least(count, 0) else unknown_size()]


def _tile(node: Node) -> Sequence[Size]:
    shape, repeats = node.shape(), node.sizes(1)
    if len(shape) != len(repeats):
        node.reject(f"it has {len(repeats)} repeats")
    return [size * _as_size(node, count) for size, count in zip(shape, repeats, strict=True)]


def paddings(node: Node) -> dict[int, tuple[Size, Size]]:
    """What a Pad adds before and after each axis."""
    rank, pads = len(node.shape()), node.sizes(1)
    axes = node.axes(3, rank) if node.has(3) else range(rank)
    if len(pads) != 2 * len(axes):
        node.reject(f"it has {len(pads)} pads for {len(axes)} axes")
    return {axis: (pads[index], pads[len(axes) + index]) for index, axis in enumerate(axes)}


def _pad(node: Node) -> Sequence[Size]:
    added = paddings(node)
    return [_as_size(node, size + sum(added.get(i, ()))) for i, size in enumerate(node.shape())]


def _resize(node: Node) -> Sequence[Size]:
    shape = list(node.shape())
    axes = [node.axis(axis, len(shape)) for axis in node.attributes.get("axes", range(len(shape)))]
    if node.attributes.get("keep_aspect_ratio_policy", "stretch") != "stretch":
        raise UnknownError
    wanted: list[Any] = node.sizes(3) if node.has(3) else list(node.constant(2).flat)
    if len(wanted) != len(axes):
        node.reject(f"it has {len(wanted)} scales or sizes for {len(axes)} axes")
    for axis, item in zip(axes, wanted, strict=True):
        size = shape[axis]
        if node.has(3):
            shape[axis] = _as_size(node, item)
        elif not 0 < item < math.inf:
            node.reject(f"it has the scale {item}")
        elif isinstance(size, int):
            shape[axis] = int(np.float32(size) * np.float32(item))
        else:
            shape[axis] = size * int(item) if item == int(item) else unknown_size()
    return shape


def _gather(node: Node) -> Sequence[Size]:
    shape, indices = node.shape(), node.tensor(1).constant
    axis = node.axis(node.attributes.get("axis", 0), len(shape))
    size = shape[axis]
    if indices is not None and indices.size and isinstance(size, int):
        for index in (int(indices.min()), int(indices.max())):
            if not -size <= index < size:
                node.reject(f"index {index} is out of range for size {size}")
    return (*shape[:axis], *node.shape(1), *shape[axis + 1 :])


def _max_unpool(node: Node) -> Sequence[Size]:
    if not node.has(2):
        raise UnknownError
    return [_as_size(node, size) for size in node.sizes(2)]


RULES: dict[str, Callable[[Node], Sequence[Size]]] = {
    "Concat": _concat,
    "ConstantOfShape": lambda node: [_as_size(node, size) for size in node.sizes(0)],
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": _gather,
    "MaxUnpool": _max_unpool,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "Resize": _resize,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Tile": _tile,
}
