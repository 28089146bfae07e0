"""Convolutions, with ONNX's ways of padding."""

from collections.abc import Sequence

from torch_mlir_static.frontends.onnx.expansions.node import Node
from torch_mlir_static.legalize.tensor import Tensor


def per_axis(node: Node, name: str, rank: int) -> list[int]:
    """The strides or dilations."""
    return list(node.get(name) or [1] * rank)


def spans(node: Node, kernel: Sequence[int]) -> list[int]:
    """How far a window reaches along each axis."""
    dilations = per_axis(node, "dilations", len(kernel))
    return [(size - 1) * step + 1 for size, step in zip(kernel, dilations, strict=True)]


def padding(node: Node, needed: Sequence[int]) -> list[tuple[int, int]]:
    """What goes before and after each axis. `needed` is the total for the SAME modes."""
    mode, rank = node.get("auto_pad", "NOTSET"), len(needed)
    if mode == "SAME_UPPER":
        return [(total // 2, total - total // 2) for total in needed]
    if mode == "SAME_LOWER":
        return [(total - total // 2, total // 2) for total in needed]
    pads = node.get("pads") if mode != "VALID" and node.get("pads") else [0] * 2 * rank
    return list(zip(pads[:rank], pads[rank:], strict=True))


def window_padding(node: Node, x: Tensor, kernel: Sequence[int]) -> list[tuple[int, int]]:
    """`padding` for a window that slides over `x`."""
    axes = zip(
        x.shape[2:], spans(node, kernel), per_axis(node, "strides", len(kernel)), strict=True
    )
    return padding(node, [max(span - ((size - 1) % step + 1), 0) for size, span, step in axes])


def convolve(node: Node, x: Tensor, w: Tensor, bias: Tensor | None = None) -> Tensor:
    rank = x.rank - 2
    pads = window_padding(node, x, w.shape[2:])
    shared = [min(pair) for pair in pads]  # PyTorch pads both ends alike.
    for dim, ((before, after), both) in enumerate(zip(pads, shared, strict=True), 2):
        x = x.pad(dim, before - both, after - both)
    window = per_axis(node, "strides", rank), shared, per_axis(node, "dilations", rank)
    options = *window, False, [0] * rank, node.get("group", 1)
    return x.emit("convolution", x, w, bias, *options, shape=node.result.shape)
