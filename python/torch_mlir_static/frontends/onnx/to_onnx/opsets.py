"""Brings single operators of old opsets to the current one."""

from dataclasses import replace
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.value import Value, again
from torch_mlir_static.frontends.onnx.to_onnx.control_flow import MAX_TRIPS, scan, stack
from torch_mlir_static.rewrite import Node, Stage, rule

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


def _only_before(node: Node[Value], opset: int) -> None:
    if node.result.site.opset >= opset:
        node.decline("it is of a current opset")


@rule(" ".join(_NOW_OPERANDS), "onnx", stage=Stage.VERSION)
def attributes_to_operands(node: Node[Value], x: Value, *_: Any) -> list[Value]:
    """Squeeze<axes = a>(x) -> Squeeze(x, a)"""
    names = _NOW_OPERANDS[node.name]
    given = [node.attributes.get(name) for name in names]
    while given and given[-1] is None:
        given.pop()
    if not given:
        node.decline("it has no attribute that became an operand")
    operands = (
        x.like(v) if isinstance(v, float) else [v] if isinstance(v, int) else v for v in given
    )
    return again(node, x, *operands, **dict.fromkeys(names))


@rule("Softmax LogSoftmax Hardmax", "onnx", stage=Stage.VERSION)
def softmax(node: Node[Value], x: Value, *_: Any) -> Value:
    """Softmax over all axes from `axis` on -> Flatten, Softmax, Reshape"""
    _only_before(node, 13)
    shape, axis = x.tensor.shape, node.attributes.get("axis", 1)
    if axis == -1 or (shape is not None and all(size == 1 for size in shape[axis:][1:])):
        return x.op(node.name, axis=axis)
    return (
        x.op("Flatten", axis=axis).op(node.name, axis=1).op("Reshape", x.op("Shape"), allowzero=1)
    )


@rule("DFT", "onnx", stage=Stage.VERSION)
def dft_axis(node: Node[Value], x: Value, length: Value | None = None, *_: Any) -> list[Value]:
    """DFT<axis = a>(x, length) -> DFT(x, length, a)"""
    _only_before(node, 20)
    return again(node, x, length, node.attributes.get("axis", 1), axis=None)


@rule("GridSample", "onnx", stage=Stage.VERSION)
def grid_mode(node: Node[Value], *operands: Value) -> list[Value]:
    """The mode "bilinear" -> "linear", and so for cubic"""
    _only_before(node, 20)
    return again(node, *operands, mode=node.attributes.get("mode", "linear").removeprefix("bi"))


@rule("GroupNormalization", "onnx", stage=Stage.VERSION)
def group_normalization(node: Node[Value], x: Value, *affine: Value) -> list[Value]:
    """A scale and a bias for each group -> for each channel"""
    _only_before(node, 21)
    channels, groups = x.shape[x.axis(1)], node.attributes["num_groups"]
    if not isinstance(channels, int) or all(v and v.shape == (channels,) for v in affine):
        node.decline("it has one for each channel, or their number is not known")
    group_of = np.arange(channels) // max(channels // groups, 1)
    return again(node, x, *(v and v.op("Gather", group_of) for v in affine))


@rule("RoiAlign", "onnx", stage=Stage.VERSION)
def roi_align(node: Node[Value], *operands: Value) -> list[Value]:
    """With the coordinates that used to be its only ones"""
    _only_before(node, 16)
    return again(node, *operands, coordinate_transformation_mode="output_half_pixel")


@rule("Scan", "onnx", stage=Stage.VERSION)
def batched_scan(node: Node[Value], lengths: Value | None, *operands: Value) -> list[Value]:
    """The Scan of opset 8, with a batch axis -> one for each item of the batch"""
    _only_before(node, 9)
    if lengths:
        node.refuse("in its form of opset 8, it cannot take the lengths of its sequences")
    if not operands or not all(operands):
        node.reject("it has nothing to scan")
    batch = operands[0].tensor.shape and operands[0].shape[0]
    if not isinstance(batch, int) or not 0 < batch <= MAX_TRIPS:
        node.refuse("in its form of opset 8, it needs a static batch size")
    attributes = {**node.attributes, "scan_input_directions": node.attributes.get("directions", [])}
    each = replace(node, attributes=attributes)
    rows = [scan(each, *(x.op("Gather", item) for x in operands)) for item in range(batch)]
    return [stack(column, 0) for column in zip(*rows, strict=True)]


@rule("Scatter", "onnx", stage=Stage.VERSION)
def scatter(node: Node[Value], x: Value, *rest: Value) -> Value:
    """Scatter -> ScatterElements"""
    return x.op("ScatterElements", *rest, **node.attributes)
