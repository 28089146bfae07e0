"""The old forms of Resize, and the shape of its result."""

import math
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.sizes import unknown_size
from torch_mlir_static.frontends.onnx.infer.value import Value, again, refusing
from torch_mlir_static.frontends.onnx.to_onnx.shapes import as_size, shaped
from torch_mlir_static.rewrite import Node, Stage, rule


@rule("Resize Upsample", "onnx", stage=Stage.VERSION)
def upsample(node: Node[Value], x: Value, given: Value | None = None, *_: Any) -> Value:
    """Upsample and the first Resize -> Resize that rounds up where it shrinks, else down"""
    if node.name == "Resize" and x.site.opset >= 11:
        node.decline("it is of a current opset")
    mode = "nearest" if node.attributes.get("mode", "nearest") == "nearest" else "linear"

    def resize(x: Value, scales: Any, rounding: str) -> Value:
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": rounding}
        return x.op("Resize", None, scales, mode=mode, **options)

    scales = given or x.constant(np.array(node.attributes["scales"], np.float32))
    if node.name == "Upsample" or mode != "nearest":
        return resize(x, scales, "floor")
    with refusing("how it rounds depends on its scales, which are not constant"):
        factors = scales.array
    if (factors < 1).any():
        x = resize(x, np.minimum(factors, 1), "ceil")
    return resize(x, np.maximum(factors, 1), "floor") if (factors > 1).any() else x


@rule("Resize", "onnx", stage=Stage.EMPTY)
def without_empty_operands(node: Node[Value], x: Value, *rest: Value | None) -> list[Value]:
    """Resize(x, [], [], sizes), as opset 11 has it -> Resize(x, None, None, sizes)"""
    kept = tuple(operand if operand and operand.tensor.count else None for operand in rest)
    if kept == rest:
        node.decline("no operand is empty")
    return again(node, x, *kept)


@rule("Resize", "onnx", stage=Stage.SHAPE)
def resized_shape(
    node: Node[Value], x: Value, _: Any = None, scales: Any = None, sizes: Value | None = None
) -> Value:
    """The sizes that it is given, or each size times its scale"""
    shape = list(x.shape)
    axes = [x.axis(axis) for axis in node.attributes.get("axes", range(x.rank))]
    if node.attributes.get("keep_aspect_ratio_policy", "stretch") != "stretch":
        node.decline("it keeps the aspect ratio")
    if not (scales or sizes):
        node.reject("it has neither scales nor sizes")
    wanted: list[Any] = sizes.sizes if sizes else list(scales.array.flat)
    if len(wanted) != len(axes):
        node.reject(f"it has {len(wanted)} scales or sizes for {len(axes)} axes")
    for axis, item in zip(axes, wanted, strict=True):
        size = shape[axis]
        if sizes:
            shape[axis] = as_size(item)
        elif not 0 < item < math.inf:
            node.reject(f"it has the scale {item}")
        elif isinstance(size, int):
            shape[axis] = int(np.float32(size) * np.float32(item))
        else:
            shape[axis] = size * int(item) if item == int(item) else unknown_size()
    return shaped(node, shape)
