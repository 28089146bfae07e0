"""DeformConv: each tap of the kernel is sampled at its own place, and a convolution sums them."""

import math
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.value import Value, known
from torch_mlir_static.frontends.onnx.to_aten.convolution import padding, per_axis
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along


@rule("DeformConv", "onnx")
def deform(
    node: Node[Value], x: Value, w: Value, offsets: Value, bias: Any = None, mask: Any = None
) -> Value:
    """DeformConv -> GridSample, and a Conv of size 1 over the channels and taps"""
    inference.infer(node)
    (batch, channels, *image), (filters, _, *kernel), (_, _, *output) = (
        known(item.tensor.static_shape, "a shape") for item in (x, w, offsets)
    )
    rank, taps, count = len(image), math.prod(kernel), math.prod(output)
    images = batch * node.attributes.get("offset_group", 1)

    def constant(array: Any) -> Value:
        return x.constant(np.asarray(array, np.float32)).to(offsets.dtype)

    by_tap = np.indices(kernel).reshape(rank, -1).T * per_axis(node, "dilations", rank)
    by_tap -= [before for before, _ in padding(node, [0] * rank)]
    points = offsets.op("Reshape", [images, taps, rank, count]).op("Transpose", perm=[0, 1, 3, 2])
    points = points.op("Add", constant(by_tap[:, None] + 0.5)).op("Reshape", [-1, *output, rank])
    for axis, step in enumerate(np.diag(per_axis(node, "strides", rank))):
        starts = along(np.arange(output[axis]), axis, rank + 1) * step
        points = points.op("Add", constant(starts))
    grid = points.op("Mul", constant(2 / np.array(image))).op("Sub", constant(1))
    grid = grid.op("Gather", list(range(rank))[::-1], axis=-1)
    grid = grid.op("Reshape", [images, taps * count, *[1] * (rank - 1), rank])
    samples = x.op("Reshape", [images, -1, *image]).op("GridSample", grid)
    if mask:
        samples = samples.op("Mul", mask.op("Reshape", [images, 1, -1, *[1] * (rank - 1)]))
    columns = samples.op("Reshape", [batch, channels * taps, count])
    operands = w.op("Reshape", [filters, -1, 1]), *filter(None, [bias])
    y = columns.op("Conv", *operands, group=node.attributes.get("group", 1))
    return y.op("Reshape", [batch, filters, *output])
