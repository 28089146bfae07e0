"""Brings single operators of old opsets to the current one, which is all that stock converts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values, known
from torch_mlir_static.ir import literals

OLDEST = 7
CURRENT = 22

_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")
_NOW_OPERANDS = {
    # The attributes that became operands, in the order in which they follow the first operand.
    "Clip": ("min", "max"),
    "Pad": ("pads", "value"),
    "Slice": ("starts", "ends", "axes"),
    "Split": ("split",),
    "Squeeze": ("axes",),
    "TopK": ("k",),
    "Unsqueeze": ("axes",),
    **{f"Reduce{name}": ("axes",) for name in _REDUCTIONS},
}


def upgrade(node: Node) -> Values:
    """The results of `node` from current operators. Raises `UnknownError` if it is current."""
    if node.kind in _NOW_OPERANDS and any(n in node.attributes for n in _NOW_OPERANDS[node.kind]):
        return _attributes_to_operands(node)
    changed_in, rewrite = known(_CHANGES.get(node.kind))
    if node.opset >= changed_in:
        raise UnknownError
    return rewrite(node)


def _attributes_to_operands(node: Node) -> Values:
    attributes = dict(node.attributes)
    operands: list[Any] = [node.operands[0]]
    for name in _NOW_OPERANDS[node.kind]:
        value = attributes.pop(name, None)
        if isinstance(value, float):
            with np.errstate(over="ignore"):
                value = np.array(value).astype(known(literals.numpy_dtype(node.tensor(0).dtype)))
        operands.append([value] if isinstance(value, int) else value)
    while operands[-1] is None:
        operands.pop()
    return node.emit_many(node.kind, len(node.results), operands, attributes)


def _again(node: Node, kind: str | None = None, **changes: Any) -> Values:
    """The same operator with other attributes. None removes one."""
    attributes = {k: v for k, v in {**node.attributes, **changes}.items() if v is not None}
    return node.emit_many(kind or node.kind, len(node.results), node.operands, attributes)


def _softmax(node: Node) -> Values:
    """It used to work on all axes from `axis` on, as if they were one."""
    x, shape = node.operands[0], node.tensor(0).shape
    axis = node.attributes.get("axis", 1)
    if axis == -1 or (shape is not None and all(size == 1 for size in shape[axis:][1:])):
        return _again(node, axis=axis)
    rows = node.emit(node.kind, node.emit("Flatten", x, axis=axis), axis=1)
    return [node.emit("Reshape", rows, node.emit("Shape", x), allowzero=1)]


def _resize(node: Node) -> Values:
    """Upsample and the first Resize: they round up where they shrink, and down elsewhere."""

    def resize(x: Any, scales: Any, rounding: str) -> Any:
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": rounding}
        return node.emit("Resize", x, None, scales, mode=mode, **options)

    x = node.operands[0]
    mode = "nearest" if node.attributes.get("mode", "nearest") == "nearest" else "linear"
    scales = node.operands[1] if node.has(1) else np.array(node.attribute("scales"), np.float32)
    if node.kind == "Upsample" or mode != "nearest":
        return [resize(x, scales, "floor")]
    factors = node.tensor(1).constant
    if factors is None:
        return node.refuse("how it rounds depends on its scales, which are not constant")
    if (factors < 1).any():
        x = resize(x, np.minimum(factors, 1), "ceil")
    return [resize(x, np.maximum(factors, 1), "floor") if (factors > 1).any() else x]


def _dft(node: Node) -> Values:
    attributes = dict(node.attributes)
    operands = [
        node.operands[0],
        node.operands[1] if node.has(1) else None,
        attributes.pop("axis", 1),
    ]
    return node.emit_many("DFT", 1, operands, attributes)


def _grid_sample(node: Node) -> Values:
    return _again(node, mode=node.attributes.get("mode", "linear").removeprefix("bi"))


def _group_normalization(node: Node) -> Values:
    """Its scale and bias were one a group, and are now one a channel."""
    channels, groups = node.shape()[1], node.attribute("num_groups")
    if not isinstance(channels, int) or node.shape(1) == (channels,):
        raise UnknownError
    group_of = np.arange(channels) // max(channels // groups, 1)
    spread = [node.emit("Gather", operand, group_of) for operand in node.operands[1:]]
    return node.emit_many(node.kind, 1, [node.operands[0], *spread], node.attributes)


def _roi_align(node: Node) -> Values:
    return _again(node, coordinate_transformation_mode="output_half_pixel")


_CHANGES: dict[str, tuple[int, Callable[[Node], Values]]] = {
    # The operator: the opset in which its meaning changed, and how to say the old one now.
    "BatchNormalization": (9, lambda node: _again(node, spatial=None)),
    "DFT": (20, _dft),
    "GridSample": (20, _grid_sample),
    "GroupNormalization": (21, _group_normalization),
    "Hardmax": (13, _softmax),
    "LogSoftmax": (13, _softmax),
    "Resize": (11, _resize),
    "RoiAlign": (16, _roi_align),
    "Scatter": (CURRENT, lambda node: _again(node, "ScatterElements")),
    "Softmax": (13, _softmax),
    "Upsample": (CURRENT, _resize),
}
