"""`aten` ops for the resolved operators that stock converts by a guess, or by a detour.

A conversion that does not apply raises `UnknownError`, and leaves the operator to stock.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import shapes
from torch_mlir_static.frontends.onnx.facts import Tensor
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, known, literal
from torch_mlir_static.frontends.onnx.sizes import Size, at_least

_SCALAR_TYPES = {
    # PyTorch's number for each element type.
    **{"ui8": 0, "si8": 1, "si16": 2, "si32": 3, "si64": 4},
    **{"f16": 5, "f32": 6, "f64": 7, "i1": 11, "bf16": 15},
}
_INT = "!torch.int"


def _op(node: Node, name: str, *operands: Any, shape: Sequence[Size] | None = None) -> ir.Value:
    """An op with the dtype of the result of `node`, and its shape unless another is given."""
    result = node.output if shape is None else Tensor(node.output.dtype, tuple(shape))
    return node.builder.op(f"aten.{name}", node.sweep.type_of(result), *operands)


def _element(node: Node, index: int, position: int) -> Any:
    """One element of a vector operand, as a number or as a value that holds it."""
    size = node.sizes(index)[position]
    if isinstance(size, int):
        return size
    type = Tensor(node.tensor(index).dtype, ()).type
    vector = node.operands[index]
    picked = (
        node.builder.op("aten.select.int", type, vector, 0, position)
        if node.shape(index)
        else vector
    )
    return node.builder.op("aten.item", _INT, picked)


def _size(node: Node, axis: int) -> Any:
    size = node.shape()[axis]
    return (
        size
        if isinstance(size, int)
        else node.builder.op("aten.size.int", _INT, node.operands[0], axis)
    )


def _view(node: Node) -> ir.Value:
    """Any operator that keeps the elements in their order."""
    x, shape = node.operands[0], known(node.output.shape)
    if shape == node.tensor(0).shape:
        return x
    sizes: list[Any] = [size if isinstance(size, int) else -1 for size in shape]
    if sizes.count(-1) > 1 or (-1 in sizes and 0 in sizes):
        if node.kind != "Reshape":
            raise UnknownError
        sizes = [
            _reshaped_size(node, axis) if size == -1 else size for axis, size in enumerate(sizes)
        ]
    return _op(node, "view", x, sizes)


def _reshaped_size(node: Node, axis: int) -> Any:
    asked = node.sizes(1)[axis]
    if asked == 0:
        return _size(node, axis)
    if asked != -1 and not at_least(asked, 0):
        raise UnknownError  # It may be 0 when it runs, which copies a size.
    return _element(node, 1, axis)


def _squeeze(node: Node) -> ir.Value:
    if node.output.static_shape is not None or not node.has(1):
        return _view(node)
    x, shape = node.operands[0], list(node.shape())
    for axis in sorted(set(node.axes(1, len(shape))), reverse=True):
        if shape.pop(axis) == 1:
            x = _op(node, "squeeze.dim", x, axis, shape=shape)
        else:  # `squeeze` would leave the rank open.
            x = _op(node, "select.int", x, axis, 0, shape=shape)
    return x


def _unsqueeze(node: Node) -> ir.Value:
    if node.output.static_shape is not None:
        return _view(node)
    x, shape = node.operands[0], list(node.shape())
    for axis in sorted(node.axes(1, len(known(node.output.shape)))):
        shape.insert(axis, 1)
        x = _op(node, "unsqueeze", x, axis, shape=shape)
    return x


def _expand(node: Node) -> ir.Value:
    """Unlike `broadcast_to`, Expand keeps a size where it is asked for 1."""
    own, shape, asked = node.shape(), known(node.output.shape), node.sizes(1)
    if shape == own:
        return node.operands[0]
    sizes = []
    for axis in range(-len(shape), 0):
        size = shape[axis]
        if isinstance(size, int):
            sizes.append(size)
        elif -axis <= len(own) and size == own[axis]:
            sizes.append(_size(node, len(own) + axis))
        elif -axis > len(own) or own[axis] == 1:
            sizes.append(_element(node, 1, len(asked) + axis))
        else:
            either = _size(node, len(own) + axis), _element(node, 1, len(asked) + axis)
            sizes.append(node.builder.op("prim.max.int", _INT, *either))
    return _op(node, "broadcast_to", node.operands[0], sizes)


def _slice(node: Node) -> ir.Value:
    x, shape, result = node.operands[0], list(node.shape()), known(node.output.shape)
    for index, cut in enumerate(shapes.cuts(node)):
        size, step = shape[cut.axis], cut.step
        if not isinstance(step, int):
            raise UnknownError
        if (
            isinstance(size, int)
            and isinstance(result[cut.axis], int)
            and all(isinstance(p, int) for p in cut)
        ):
            picked = cut.indices(size)[:: 1 if step > 0 else -1]
            bounds: list[Any] = [picked.start, picked[-1] + 1] if picked else [0, 0]
        elif step > 0:
            bounds = [_element(node, 1, index), _element(node, 2, index)]
        elif (
            step == -1
            and at_least(-(2**62), cut.end)
            and (cut.start == -1 or at_least(cut.start, 2**62))
        ):
            bounds = [0, _size(node, cut.axis)]
        else:
            raise UnknownError
        shape[cut.axis] = result[cut.axis]
        if shape[cut.axis] != size:
            stride = 1 if shape[cut.axis] == 1 else abs(step)
            x = _op(node, "slice.Tensor", x, cut.axis, *bounds, stride, shape=shape)
        if step < 0:
            x = _op(node, "flip", x, [cut.axis], shape=shape)
    return x


def _concat(node: Node) -> ir.Value:
    parts = [
        x for index, x in enumerate(node.operands) if 0 not in node.shape(index)
    ] or node.operands
    axis = node.axis(node.attribute("axis"), len(node.shape()))
    if len(parts) == 1 and parts[0].type == node.results[0].type:
        return parts[0]
    return _op(node, "cat", parts, axis)


def _gather(node: Node) -> ir.Value:
    """Constant indices need no wrapping around at run time."""
    x, shape, indices = node.operands[0], node.shape(), node.constant(1).astype(np.int64)
    axis = node.axis(node.attributes.get("axis", 0), len(shape))
    size = shape[axis]
    if indices.ndim == 0:
        return _op(
            node, "select.int", x, axis, int(indices % size if isinstance(size, int) else indices)
        )
    if not isinstance(size, int) or not indices.size:
        raise UnknownError
    flat = literal(node.builder, indices.reshape(-1) % size, node.op.context)
    picked_shape = (*shape[:axis], indices.size, *shape[axis + 1 :])
    picked = _op(node, "index_select", x, axis, flat, shape=picked_shape)
    return (
        picked
        if indices.ndim == 1
        else _op(node, "unflatten.int", picked, axis, list(indices.shape))
    )


def _transpose(node: Node) -> ir.Value:
    rank = len(node.shape())
    return _op(
        node, "permute", node.operands[0], node.attributes.get("perm", list(range(rank))[::-1])
    )


def _pad(node: Node) -> ir.Value:
    if node.attributes.get("mode", "constant") != "constant":
        raise UnknownError
    value = node.constant(2).item() if node.has(2) and node.tensor(2).count else 0
    added, last = shapes.paddings(node), len(node.shape()) - 1
    positions = {axis: index for index, axis in enumerate(added)}
    first = min((axis for axis, pair in added.items() if pair != (0, 0)), default=None)
    if first is None:
        return node.operands[0]
    pads = [
        _element(node, 1, positions[axis] + side) if axis in added else 0
        for axis in range(last, first - 1, -1)
        for side in (0, len(added))
    ]
    return _op(node, "constant_pad_nd", node.operands[0], pads, _number(node, value))


def _number(node: Node, value: Any) -> int | float:
    return int(value) if node.output.is_integer or node.output.dtype == "i1" else float(value)


def _options(node: Node) -> tuple[Any, ...]:
    """The dtype, layout, device and pinning with which the ops that make a tensor end."""
    return known(_SCALAR_TYPES.get(node.output.dtype or "")), None, None, None


def _constant_of_shape(node: Node) -> ir.Value:
    value = _number(node, node.attributes.get("value", np.zeros(1)).item())
    sizes = [_element(node, 0, index) for index in range(len(node.sizes(0)))]
    return _op(node, "full", sizes, value, *_options(node))


def _range(node: Node) -> ir.Value:
    if node.output.is_integer:
        bounds = [_element(node, index, 0) for index in range(3)]
    else:
        bounds = [float(node.constant(index).item()) for index in range(3)]
    return _op(node, "arange.start_step", *bounds, *_options(node))


def _div(node: Node) -> ir.Value:
    if not node.output.is_integer or node.output.dtype not in _SCALAR_TYPES:
        raise UnknownError
    return _op(node, "div.Tensor_mode", *node.operands, "trunc")


def _reduce(name: str, takes_dtype: bool) -> Callable[[Node], ir.Value]:
    """Stock guesses the axes of a reduction from its shapes."""

    def convert(node: Node) -> ir.Value:
        rank = len(node.shape())
        axes = sorted(set(node.axes(1, rank))) if node.has(1) else []
        if not rank or (not axes and node.attributes.get("noop_with_empty_axes")):
            return node.operands[0]
        if node.output.dtype == "i1" or (node.output.is_integer and name == "mean.dim"):
            raise UnknownError
        keep = bool(node.attributes.get("keepdims", 1))
        # Without a dtype, PyTorch would sum narrow integers as int64.
        dtype = [_options(node)[0] if node.output.is_integer else None] * takes_dtype
        return _op(node, name, node.operands[0], axes or list(range(rank)), keep, *dtype)

    return convert


CONVERSIONS: dict[str, Callable[[Node], ir.Value]] = {
    "Concat": _concat,
    "ConstantOfShape": _constant_of_shape,
    "Div": _div,
    "Expand": _expand,
    "Expm1": lambda node: _op(node, "expm1", *node.operands),
    "Flatten": _view,
    "Gather": _gather,
    "Log1p": lambda node: _op(node, "log1p", *node.operands),
    "Pad": _pad,
    "Range": _range,
    "ReduceMax": _reduce("amax", takes_dtype=False),
    "ReduceMean": _reduce("mean.dim", takes_dtype=True),
    "ReduceMin": _reduce("amin", takes_dtype=False),
    "ReduceSum": _reduce("sum.dim_IntList", takes_dtype=True),
    "Reshape": _view,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}
