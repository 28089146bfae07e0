"""Convolutions, with ONNX's ways of padding."""

from collections.abc import Sequence
from typing import Any

from torch_mlir_static.backends.rules.windows import overlap_add
from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import pad
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor


def per_axis(node: Node[Any], name: str, rank: int) -> list[int]:
    """The strides or dilations."""
    return list(node.attributes.get(name) or [1] * rank)


def spans(node: Node[Any], kernel: Sequence[int]) -> list[int]:
    """How far a window reaches along each axis."""
    dilations = per_axis(node, "dilations", len(kernel))
    return [(size - 1) * step + 1 for size, step in zip(kernel, dilations, strict=True)]


def padding(node: Node[Any], needed: Sequence[int]) -> list[tuple[int, int]]:
    """What goes before and after each axis. `needed` is the total for the SAME modes."""
    mode, rank = node.attributes.get("auto_pad", "NOTSET"), len(needed)
    if mode.startswith("SAME"):
        return [halves(total, mode == "SAME_UPPER") for total in needed]
    pads = (mode != "VALID" and node.attributes.get("pads")) or [0] * 2 * rank
    return list(zip(pads[:rank], pads[rank:], strict=True))


def halves(total: int, is_upper: bool) -> tuple[int, int]:
    before = total // 2 if is_upper else total - total // 2
    return before, total - before


def window_padding(node: Node, x: Tensor, kernel: Sequence[int]) -> list[tuple[int, int]]:
    """`padding` for a window that slides over `x`."""
    axes = zip(
        x.shape[2:], spans(node, kernel), per_axis(node, "strides", len(kernel)), strict=True
    )
    return padding(node, [max(span - ((size - 1) % step + 1), 0) for size, span, step in axes])


def convolve(node: Node, x: Tensor, w: Tensor) -> Tensor:
    rank = x.rank - 2
    pads = window_padding(node, x, w.shape[2:])
    shared = [min(pair) for pair in pads]  # PyTorch pads both ends alike.
    for dim, ((before, after), both) in enumerate(zip(pads, shared, strict=True), 2):
        x = x.pad(dim, before - both, after - both)
    window = per_axis(node, "strides", rank), shared, per_axis(node, "dilations", rank)
    options = *window, False, [0] * rank, node.attributes.get("group", 1)
    return x.emit("convolution", x, w, None, *options, shape=node.result.shape)


@rule("ConvTranspose", "onnx", dynamic=True)
def conv_transpose(node: Node, x: Tensor, w: Tensor, bias: Tensor | None = None) -> Tensor:
    """ConvTranspose with uneven or implicit pads -> the whole transposed convolution, cropped"""
    rank = x.rank - 2
    crops, extras = padding(node, [0] * rank), node.attributes.get("output_padding") or [0] * rank
    has_shape = bool(node.attributes.get("output_shape"))
    if not has_shape and all(before == after for before, after in crops):
        node.decline("torch-mlir converts even, explicit pads")
    if DYNAMIC in w.shape or (has_shape and DYNAMIC in x.shape[2:]):
        needs_static_shapes(node)
    y = _spread(node, x, w)
    for dim, ((before, after), extra) in enumerate(zip(crops, extras, strict=True), 2):
        if has_shape:
            total = y.shape[dim] + extra - node.result.shape[dim]
            before = halves(max(total, 0), node.attributes.get("auto_pad") == "SAME_UPPER")[0]
            after = total - before
        y = pad(y, dim, -before, extra - after)
    return y + bias.reshape(bias.numel, *[1] * rank) if bias else y


@rule("Col2Im", "onnx")
def col2im(node: Node, x: Tensor, _image: Tensor, block: Tensor) -> Tensor:
    """Col2Im -> along each axis, a sum of the blocks, each shifted to its place"""
    if (given := block.literal()) is None:
        node.decline("its block is not constant")
    kernel, image = given.tolist(), node.result.shape[2:]
    steps = (per_axis(node, name, len(image)) for name in ("dilations", "strides"))
    options = zip(kernel, *steps, padding(node, [0] * len(image)), strict=True)
    axes = [(*axis, *pads) for *axis, pads in options]
    return overlap_add(x, image, axes).reshape(*node.result.shape)


def _spread(node: Node, x: Tensor, w: Tensor) -> Tensor:
    """The transposed convolution with no padding."""
    rank, groups = x.rank - 2, node.attributes.get("group", 1)
    strides, zeros = per_axis(node, "strides", rank), [0] * rank
    axes = zip(x.shape[2:], strides, spans(node, w.shape[2:]), strict=True)
    sizes = [DYNAMIC if size == DYNAMIC else (size - 1) * step + span for size, step, span in axes]
    options = strides, zeros, per_axis(node, "dilations", rank), True, zeros, groups
    shape = x.shape[0], w.shape[1] * groups, *sizes
    return x.emit("convolution", x, w, None, *options, shape=shape)
