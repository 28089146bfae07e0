"""Convolutions and pools whose pads PyTorch cannot state, where their input's size varies."""

from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.value import Value, again, only_if_padded
from torch_mlir_static.frontends.onnx.to_aten.convolution import halves, padding, per_axis, spans
from torch_mlir_static.rewrite import Node, rule


@rule("GlobalAveragePool GlobalMaxPool GlobalLpPool", "onnx")
def global_pool(node: Node[Value], x: Value) -> Value:
    """GlobalAveragePool of a size that varies -> ReduceMean"""
    only_if_padded(node, x.shape[2:])
    axes = list(range(2, x.rank))
    if node.name == "GlobalLpPool":
        power = node.attributes.get("p", 2)
        return (
            x.op("Abs").op("Pow", x.like(power)).op("ReduceSum", axes).op("Pow", x.like(1 / power))
        )
    return x.op("ReduceMean" if "Average" in node.name else "ReduceMax", axes)


@rule("Conv MaxPool AveragePool", "onnx")
def padded_first(node: Node[Value], x: Value, *rest: Any) -> list[Value]:
    """A window with implicit or uneven pads, over a size that varies -> Pad, and no pads"""
    only_if_padded(node, x.shape)
    is_conv = node.name == "Conv"
    kernel: Any = rest[0].shape[2:] if is_conv else node.attributes["kernel_shape"]
    if not all(isinstance(size, int) for size in kernel) or len(node.results) > 1:
        node.decline("its kernel varies, or it gives indices")
    pads: list[Any] = padding(node, [0] * len(kernel))
    if node.attributes.get("auto_pad", "NOTSET").startswith("SAME"):
        pads = _same_pads(node, x, kernel)
    elif is_conv or all(a == b <= size // 2 for (a, b), size in zip(pads, kernel, strict=True)):
        node.decline("PyTorch has these pads")
    elif node.attributes.get("ceil_mode"):
        node.refuse("with uneven pads and ceil_mode it needs static shapes")
    first, *others = (x.constant(pair[side]).op("Reshape", [1]) for side in (0, 1) for pair in pads)
    amounts, axes = first.op("Concat", *others, axis=0), list(range(2, x.rank))

    def window(x: Value, fill: float) -> Value:
        grown = x.op("Pad", amounts, x.like(fill), axes)
        return again(node, grown, *rest, auto_pad=None, pads=None, ceil_mode=None)[0]

    if node.name == "MaxPool":
        return [window(x, {"si8": -128, "ui8": 0}.get(x.dtype, -np.inf))]
    if is_conv or node.attributes.get("count_include_pad"):
        return [window(x, 0)]
    image = x.constant([1, 1]).op("Concat", x.op("Shape", start=2), axis=0)
    return [window(x, 0).op("Div", window(x.like(1).op("Expand", image), 0))]


def _same_pads(node: Node[Value], x: Value, kernel: list[int]) -> list[tuple[Value, Value]]:
    pads = []
    axes = zip(spans(node, kernel), per_axis(node, "strides", len(kernel)), strict=True)
    for axis, (span, stride) in enumerate(axes, 2):
        rest = x.size(axis).op("Add", stride - 1).op("Mod", stride)
        total = x.constant(span - 1).op("Sub", rest).op("Max", 0)
        less = total.op("Div", 2)
        more = total.op("Sub", less)
        pads.append((less, more) if node.attributes["auto_pad"] == "SAME_UPPER" else (more, less))
    return pads


@rule("ConvTranspose", "onnx")
def explicit_pads(node: Node[Value], x: Value, w: Value, *rest: Any) -> list[Value]:
    """ConvTranspose<auto_pad = SAME> -> with the pads that make it `stride` times as large"""
    mode, kernel = node.attributes.get("auto_pad", "NOTSET"), w.tensor.static_shape
    if not mode.startswith("SAME") or "output_shape" in node.attributes or kernel is None:
        node.decline("its pads do not follow from its kernel alone")
    rank = len(kernel) - 2
    extras = node.attributes.get("output_padding") or [0] * rank
    axes = zip(spans(node, kernel[2:]), extras, per_axis(node, "strides", rank), strict=False)
    pads = [halves(max(span + extra - step, 0), mode == "SAME_UPPER") for span, extra, step in axes]
    return again(node, x, w, *rest, auto_pad=None, pads=[p[side] for side in (0, 1) for p in pads])
