"""The operators that rearrange elements."""

from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.sizes import at_least
from torch_mlir_static.frontends.onnx.infer.slices import cuts, paddings
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.to_aten.shaping.emitting import (
    INT,
    aten,
    element,
    number,
    size_of,
)
from torch_mlir_static.rewrite import Node, rule


@rule("Reshape Flatten", "onnx")
def view(node: Node[Value], x: Value, wanted: Value | None = None) -> Value:
    """Any operator that keeps the elements in their order -> view"""
    shape = node.result.shape
    if shape == x.tensor.shape:
        return x
    sizes: list[Any] = [size if isinstance(size, int) else -1 for size in shape]
    if sizes.count(-1) > 1 or (-1 in sizes and 0 in sizes):
        if not wanted:
            node.decline("more than one size is dynamic")
        for axis, asked in enumerate(wanted.sizes):
            if sizes[axis] == -1 and asked != -1 and not at_least(asked, 0):
                node.decline("a size may be 0 when it runs, which copies a size")
            if sizes[axis] == -1:
                sizes[axis] = size_of(x, axis) if asked == 0 else element(wanted, axis)
    return aten(node, "view", x, sizes)


@rule("Squeeze", "onnx")
def squeeze(node: Node[Value], x: Value, axes: Value | None = None) -> Value:
    """Squeeze -> view, or one op for each axis"""
    if node.result.tensor.static_shape is not None or not axes:
        return view(node, x)
    for axis in sorted(set(x.axes(axes)), reverse=True):
        shape = x.shape[:axis] + x.shape[axis + 1 :]
        if x.shape[axis] == 1:
            x = aten(node, "squeeze.dim", x, axis, shape=shape)
        else:  # `squeeze` would leave the rank open.
            x = aten(node, "select.int", x, axis, 0, shape=shape)
    return x


@rule("Unsqueeze", "onnx")
def unsqueeze(node: Node[Value], x: Value, axes: Value) -> Value:
    """Unsqueeze -> view, or one op for each axis"""
    if node.result.tensor.static_shape is not None:
        return view(node, x)
    for axis in sorted(node.result.axes(axes)):
        x = aten(node, "unsqueeze", x, axis, shape=(*x.shape[:axis], 1, *x.shape[axis:]))
    return x


@rule("Expand", "onnx")
def expand(node: Node[Value], x: Value, wanted: Value) -> Value:
    """Expand -> broadcast_to, which does not keep a size where it is asked for 1"""
    own, shape, count = x.shape, node.result.shape, len(wanted.sizes)
    if shape == own:
        return x
    sizes = []
    for axis in range(-len(shape), 0):
        size = shape[axis]
        if isinstance(size, int):
            sizes.append(size)
        elif -axis <= len(own) and size == own[axis]:
            sizes.append(size_of(x, axis))
        elif -axis > len(own) or own[axis] == 1:
            sizes.append(element(wanted, count + axis))
        else:
            either = size_of(x, axis), element(wanted, count + axis)
            sizes.append(x.site.op("prim.max.int", INT, *either))
    return aten(node, "broadcast_to", x, sizes)


@rule("Slice", "onnx")
def slice_(node: Node[Value], x: Value, starts: Value, ends: Value, *rest: Any) -> Value:
    """Slice -> slice and flip, for each axis"""
    shape, result = list(x.shape), node.result.shape
    for index, cut in enumerate(cuts(x, starts, ends, *rest)):
        size, step = shape[cut.axis], cut.step
        if not isinstance(step, int):
            node.decline("a step is not constant")
        if isinstance(size, int) and all(isinstance(part, int) for part in cut):
            picked = cut.indices(size)[:: 1 if step > 0 else -1]
            bounds: list[Any] = [picked.start, picked[-1] + 1] if picked else [0, 0]
        elif step > 0:
            bounds = [element(starts, index), element(ends, index)]
        elif (
            step == -1
            and at_least(-(2**62), cut.end)
            and (cut.start == -1 or at_least(cut.start, 2**62))
        ):
            bounds = [0, size_of(x, cut.axis)]
        else:
            node.decline("it steps back through a part of a dynamic dim")
        shape[cut.axis] = result[cut.axis]
        if shape[cut.axis] != size:
            stride = 1 if shape[cut.axis] == 1 else abs(step)
            x = aten(node, "slice.Tensor", x, cut.axis, *bounds, stride, shape=shape)
        if step < 0:
            x = aten(node, "flip", x, [cut.axis], shape=shape)
    return x


@rule("Concat", "onnx")
def concat(node: Node[Value], *operands: Value) -> Value:
    """Concat -> cat of the operands that have elements"""
    parts = [x for x in operands if 0 not in x.shape] or operands
    if len(parts) == 1 and parts[0].value.type == node.result.value.type:
        return parts[0]
    return aten(node, "cat", parts, parts[0].axis(node.attributes["axis"]))


@rule("Gather", "onnx")
def gather(node: Node[Value], x: Value, given: Value) -> Value:
    """Gather of constant indices, which need no wrapping at run time -> select or index_select"""
    axis, indices = x.axis(node.attributes.get("axis", 0)), given.array.astype(np.int64)
    size = x.shape[axis]
    if indices.ndim == 0:
        index = int(indices % size if isinstance(size, int) else indices)
        return aten(node, "select.int", x, axis, index)
    if not isinstance(size, int) or not indices.size:
        node.decline("the axis is dynamic, or there are no indices")
    shape = (*x.shape[:axis], indices.size, *x.shape[axis + 1 :])
    picked = aten(node, "index_select", x, axis, indices.reshape(-1) % size, shape=shape)
    return picked if indices.ndim == 1 else aten(node, "unflatten.int", picked, axis, indices.shape)


@rule("Transpose", "onnx")
def transpose(node: Node[Value], x: Value) -> Value:
    """Transpose -> permute"""
    return aten(node, "permute", x, node.attributes.get("perm", list(range(x.rank))[::-1]))


@rule("Pad", "onnx")
def pad(node: Node[Value], x: Value, pads: Value, fill: Any = None, axes: Any = None) -> Value:
    """Pad with a constant -> constant_pad_nd"""
    if node.attributes.get("mode", "constant") != "constant":
        node.decline("it does not pad with a constant")
    value = fill.array.item() if fill and fill.tensor.count else 0
    added = paddings(x, pads, axes)
    positions = {axis: index for index, axis in enumerate(added)}
    first = min((axis for axis, pair in added.items() if pair != (0, 0)), default=None)
    if first is None:
        return x
    amounts = [
        element(pads, positions[axis] + side) if axis in added else 0
        for axis in range(x.rank - 1, first - 1, -1)
        for side in (0, len(added))
    ]
    return aten(node, "constant_pad_nd", x, amounts, number(node, value))
