"""Result shapes for the operators whose operands are shapes themselves.

ONNX's own inference needs all of such an operand, and forgets how sizes relate. These rules work
element by element. Where one declines, ONNX's inference serves.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.sizes import (
    Size,
    at_least,
    bounded,
    differ,
    exact_quotient,
    product,
    unknown_size,
)
from torch_mlir_static.frontends.onnx.infer.slices import TO_THE_END, cuts, paddings
from torch_mlir_static.frontends.onnx.infer.value import Value, known
from torch_mlir_static.ir import literals
from torch_mlir_static.rewrite import Node, RejectedError, Stage, rule


def shaped(node: Node[Value], shape: Iterable[Size]) -> Value:
    """The result of `node`, with this shape and the dtype of its first operand."""
    return node.result.inferred(Known(node.operands[0].dtype, tuple(map(bounded, shape))))


def as_size(number: Size) -> Size:
    if isinstance(number, int) and number < 0:
        raise RejectedError(f"it would give the negative size {number}")
    return number if at_least(number, 0) else unknown_size()


@rule("Reshape", "onnx", stage=Stage.SHAPE)
def reshape(node: Node[Value], x: Value, wanted: Value) -> Value:
    """A 0 copies a size, and a -1 takes what is left"""
    source, target = x.tensor.shape, wanted.sizes
    if target.count(-1) > 1:
        node.reject(f"the new shape {target} has more than one -1")
    shape: list[Size] = []
    for axis, size in enumerate(target):
        if size == 0 and not node.attributes.get("allowzero"):
            size = unknown_size() if source is None else source[x.axis(axis)]
        shape.append(unknown_size() if size == -1 else as_size(size))
    if source is None:
        return shaped(node, shape)
    count = product(source)
    free = [axis for axis, size in enumerate(target) if not at_least(size, 0)]
    rest = product(size for axis, size in enumerate(shape) if axis not in free)
    quotient = exact_quotient(count, rest)
    fits = quotient is not None if free else count == rest
    if not fits and isinstance(count, int) and isinstance(rest, int):
        node.reject(f"{count} elements do not fit the new shape {target}")
    if len(free) == 1 and quotient is not None:
        shape[free[0]] = quotient
    return shaped(node, shape)


@rule("Flatten", "onnx", stage=Stage.SHAPE)
def flatten(node: Node[Value], x: Value) -> Value:
    """The products of the sizes before and from the axis"""
    axis = node.attributes.get("axis", 1)
    return shaped(node, (product(x.shape[:axis]), product(x.shape[axis:])))


@rule("Squeeze", "onnx", stage=Stage.SHAPE)
def squeeze(node: Node[Value], x: Value, listed: Value | None = None) -> Value:
    """Without the listed axes, or without all of size 1"""
    if listed and listed.tensor.count:
        axes = x.axes(listed)
    else:
        axes = [i for i, size in enumerate(known(x.tensor.static_shape, "a size")) if size == 1]
    for axis in axes:
        if differ(x.shape[axis], 1):
            node.reject(f"axis {axis} does not have size 1")
    return shaped(node, (size for axis, size in enumerate(x.shape) if axis not in axes))


@rule("Expand", "onnx", stage=Stage.SHAPE)
def expand(node: Node[Value], x: Value, target: Value) -> Value:
    """The broadcast of both shapes"""
    shape = []
    for own, wanted in zip_longest(x.shape[::-1], target.sizes[::-1], fillvalue=1):
        if own == 1 or wanted in (1, own):
            shape.append(as_size(wanted) if own == 1 else own)
        elif isinstance(own, int) and isinstance(wanted, int):
            node.reject(f"it does not broadcast to {target.sizes}")
        else:
            fixed = (as_size(size) for size in (own, wanted) if isinstance(size, int))
            shape.append(next(fixed, unknown_size()))
    return shaped(node, shape[::-1])


@rule("Concat", "onnx", stage=Stage.SHAPE)
def concat(node: Node[Value], *parts: Value) -> Value:
    """The sum of the sizes along the axis"""
    shapes = [part.shape for part in parts]
    if len({len(shape) for shape in shapes}) != 1:
        node.reject("their ranks differ")
    axis = parts[0].axis(node.attributes["axis"])
    # As in onnxruntime, the other dims of an empty operand do not matter.
    filled = [shape for shape in shapes if 0 not in shape] or shapes
    result: list[Size] = []
    for index, sizes in enumerate(zip(*filled, strict=True)):
        fixed = {size for size in sizes if isinstance(size, int)}
        if index != axis and len(fixed) > 1:
            node.reject(f"they differ along axis {index}")
        result.append(sum(sizes) if index == axis else next(iter(fixed), sizes[0]))
    return shaped(node, result)


@rule("Slice", "onnx", stage=Stage.SHAPE)
def slice_(node: Node[Value], x: Value, *bounds: Any) -> Value:
    """The distance of the bounds, where it is certain on which side of the ends they fall"""
    shape = list(x.shape)
    for cut in cuts(x, *bounds):
        size = shape[cut.axis]
        if isinstance(size, int) and all(isinstance(part, int) for part in cut):
            shape[cut.axis] = len(cut.indices(size))
            continue
        start, end = _position(cut.start, size), _position(cut.end, size)
        if cut.step == 1 and start is not None and end is not None and at_least(end, start):
            shape[cut.axis] = end - start
        else:
            shape[cut.axis] = unknown_size()
    return shaped(node, shape)


def _position(bound: Size, size: Size) -> Size | None:
    """Where the bound of a forward slice falls, if that is certain."""
    if at_least(bound, TO_THE_END) or at_least(bound, size):
        return size
    position = bound + size if at_least(-1, bound) else bound
    return position if at_least(position, 0) and at_least(size, position) else None


@rule("Range", "onnx", stage=Stage.SHAPE)
def range_(node: Node[Value], start: Value, limit: Value, delta: Value) -> Value:
    """ceil((limit - start) / delta)"""
    span, step = limit.scalar - start.scalar, delta.scalar
    if step == 0:
        node.reject("its step is 0")
    if isinstance(span, float):
        if not math.isfinite(span / step):
            node.reject("its bounds are not finite")
        return shaped(node, [max(0, math.ceil(span / step))])
    if isinstance(span, int) and isinstance(step, int):
        return shaped(node, [max(0, -(-span // step))])
    count = exact_quotient(span, step)
    return shaped(node, [count if count is not None and at_least(count, 0) else unknown_size()])


@rule("Tile", "onnx", stage=Stage.SHAPE)
def tile(node: Node[Value], x: Value, repeats: Value) -> Value:
    """Each size times its repeat"""
    if x.rank != len(repeats.sizes):
        node.reject(f"it has {len(repeats.sizes)} repeats")
    return shaped(node, (a * as_size(b) for a, b in zip(x.shape, repeats.sizes, strict=True)))


@rule("Pad", "onnx", stage=Stage.SHAPE)
def pad(
    node: Node[Value], x: Value, pads: Value, _: Any = None, axes: Value | None = None
) -> Value:
    """Each size plus its two pads"""
    added = paddings(x, pads, axes)
    return shaped(node, (as_size(size + sum(added.get(i, ()))) for i, size in enumerate(x.shape)))


@rule("Gather", "onnx", stage=Stage.SHAPE)
def gather(node: Node[Value], x: Value, indices: Value) -> Value:
    """The shape of the indices in the place of the axis"""
    axis, array = x.axis(node.attributes.get("axis", 0)), indices.tensor.constant
    size = x.shape[axis]
    if array is not None and array.size and isinstance(size, int):
        for index in (int(array.min()), int(array.max())):
            if not -size <= index < size:
                node.reject(f"index {index} is out of range for size {size}")
    return shaped(node, (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


@rule("MaxUnpool", "onnx", stage=Stage.SHAPE)
def unpool(node: Node[Value], _x: Value, _indices: Value, shape: Value | None = None) -> Value:
    """The shape that it is given"""
    return shaped(node, map(as_size, known(shape, "its shape").sizes))


@rule("ConstantOfShape", "onnx", stage=Stage.SHAPE)
def fill(node: Node[Value], shape: Value) -> Value:
    """The shape that it is given"""
    dtype = literals.element_type(node.attributes.get("value", np.float32(0)).dtype)
    return node.result.inferred(Known(dtype, tuple(map(as_size, shape.sizes))))
