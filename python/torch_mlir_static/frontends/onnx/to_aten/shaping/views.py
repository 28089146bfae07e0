"""The operators that rearrange elements."""

from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.sizes import at_least
from torch_mlir_static.frontends.onnx.infer.slices import NO_END, TO_THE_END, cuts, paddings
from torch_mlir_static.frontends.onnx.infer.value import Site, Value, only_if_padded
from torch_mlir_static.frontends.onnx.to_aten.shaping.emitting import (
    INT,
    aten,
    computed,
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
        for axis in [axis for axis, size in enumerate(sizes) if size == -1]:
            sizes[axis] = _asked(node, x, wanted, axis) if wanted else computed(x.site, shape[axis])
    return aten(node, "view", x, sizes)


def _asked(node: Node[Value], x: Value, wanted: Value, axis: int) -> Any:
    """A size of the new shape, in which a 0 may stand for the old size."""
    asked = wanted.sizes[axis]
    if asked == 0:
        return size_of(x, axis)
    size = element(wanted, axis)
    if asked == -1 or at_least(asked, 0) or node.attributes.get("allowzero") or axis >= x.rank:
        return size
    only_if_padded(node, [asked])
    op = x.site.op
    is_zero = op("aten.Int.bool", INT, op("aten.eq.int", "!torch.bool", size, 0))
    return op("aten.add.int", INT, size, op("aten.mul.int", INT, is_zero, size_of(x, axis)))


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
            sizes.append(_broadcast(x.site, size_of(x, axis), element(wanted, count + axis)))
    return aten(node, "broadcast_to", x, sizes)


def _broadcast(site: Site, a: Any, b: Any) -> Any:
    """The larger of two sizes, but 0 for 0 and 1."""
    larger, both = site.op("prim.max.int", INT, a, b), site.op("aten.mul.int", INT, a, b)
    return site.op("prim.min.int", INT, larger, both)


@rule("Tile", "onnx")
def tile(node: Node[Value], x: Value, repeats: Value) -> Value:
    """Tile to a size that varies -> repeat"""
    only_if_padded(node, node.result.shape)
    return aten(node, "repeat", x, [element(repeats, axis) for axis in range(x.rank)])


@rule("Slice", "onnx")
def slice_(node: Node[Value], x: Value, starts: Value, ends: Value, *rest: Any) -> Value:
    """Slice -> slice and flip, for each axis"""
    if x.site.sweep.pads and rest and rest[0] and rest[0].tensor.constant is None:
        node.refuse("its axes are computed at run time")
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
        else:
            bounds = _mirrored(x, cut.axis, element(starts, index), element(ends, index))
            x, step = aten(node, "flip", x, [cut.axis], shape=shape), -step
        shape[cut.axis] = result[cut.axis]
        if shape[cut.axis] != size:
            stride = 1 if shape[cut.axis] == 1 else abs(step)
            x = aten(node, "slice.Tensor", x, cut.axis, *bounds, stride, shape=shape)
        if step < 0:
            x = aten(node, "flip", x, [cut.axis], shape=shape)
    return x


def _mirrored(x: Value, axis: int, start: Any, end: Any) -> list[Any]:
    """The bounds of a backward slice, as those of a forward slice of the flipped dim."""

    def minus(a: Any, b: Any) -> Any:
        is_known = isinstance(a, int) and isinstance(b, int)
        return a - b if is_known else x.site.op("aten.sub.int", INT, a, b)

    start = minus(-1, start)
    if not isinstance(start, int) or start > 0:  # Before the first element, ONNX starts at it.
        start = x.site.op("prim.min.int", INT, start, minus(size_of(x, axis), 1))
    return [start, TO_THE_END if isinstance(end, int) and end in NO_END else minus(-1, end)]


@rule("Concat", "onnx")
def concat(node: Node[Value], *operands: Value) -> Value:
    """Concat -> cat of the operands that have elements"""
    parts = [x for x in operands if 0 not in x.shape] or operands
    if len(parts) == 1 and parts[0].value.type == node.result.value.type:
        return parts[0]
    return aten(node, "cat", parts, parts[0].axis(node.attributes["axis"]))


@rule("Gather", "onnx")
def gather(node: Node[Value], x: Value, given: Value) -> Value:
    """Gather of constant indices -> select or index_select; with a dim that varies -> index"""
    axis, indices = x.axis(node.attributes.get("axis", 0)), given.tensor.constant
    size = x.shape[axis]
    if indices is not None and indices.ndim == 0:
        index = int(indices) % size if isinstance(size, int) else int(indices)
        return aten(node, "select.int", x, axis, index)
    if indices is None or not isinstance(size, int) or not indices.size:
        only_if_padded(node, x.shape + given.shape)
        if not given.rank:
            return aten(node, "select.int", x, axis, element(given))
        return aten(node, "index.Tensor", x, [*[None] * axis, given])
    shape = (*x.shape[:axis], indices.size, *x.shape[axis + 1 :])
    flat = indices.astype(np.int64).reshape(-1) % size
    picked = aten(node, "index_select", x, axis, flat, shape=shape)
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
