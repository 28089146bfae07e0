"""The pools that PyTorch has no equal of: uneven pads, dilated averages, and ONNX's indices."""

import math

from torch_mlir_static.backends.rules.windows import Windows, largest, totals
from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import unary, zeros
from torch_mlir_static.frontends.onnx.to_aten.convolution import per_axis, window_padding
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import positions
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor


@rule("AveragePool", "onnx", dynamic=True)
def average_pool(node: Node, x: Tensor) -> Tensor:
    """AveragePool that PyTorch lacks -> a weighted sum of gathered windows"""
    kernel, rounds_up = node.attributes["kernel_shape"], bool(node.attributes.get("ceil_mode"))
    pads = window_padding(node, x, kernel)
    if DYNAMIC in x.shape:
        if not _is_plain(node, x):
            needs_static_shapes(node)
        geometry = kernel, per_axis(node, "strides", len(kernel)), [pair[0] for pair in pads]
        options = rounds_up, bool(node.attributes.get("count_include_pad")), None
        name = f"avg_pool{len(kernel)}d"
        return node.result.emit(name, x, *geometry, *options[: 2 + (len(kernel) > 1)])
    if _is_plain(node, x) and not rounds_up:  # torch-mlir would count the overhang.
        node.decline("PyTorch has this pool")
    is_disputed = len(kernel) > 2 and set(per_axis(node, "dilations", len(kernel))) != {1}
    windows, divisors = _windows(node, x), {}
    for dim, window in windows.items():
        counts = window.counts
        if node.attributes.get("count_include_pad"):
            counts = window.below(x.shape[dim] + pads[dim - 2][1])
            if is_disputed and (counts < window.taps).any():
                node.refuse(
                    "ceil_mode lets a dilated window overhang, which ONNX's own test counts as "
                    "padding and onnxruntime does not; pad the input, or set count_include_pad to 0"
                )
        divisors[dim] = counts.clip(1)
    return totals(x, windows, divisors)


@rule("LpPool", "onnx")
def lp_pool(node: Node, x: Tensor) -> Tensor:
    """LpPool -> the root of a sum of gathered windows"""
    power = node.attributes.get("p", 2)
    total = totals(unary("pow.Tensor_Scalar", abs(x), float(power)), _windows(node, x), {})
    return unary("pow.Tensor_Scalar", total, 1 / power)


@rule("MaxPool", "onnx", dynamic=True)
def max_pool(node: Node, x: Tensor) -> tuple[Tensor, ...]:
    """MaxPool that PyTorch lacks -> the largest of gathered windows

    ONNX's indices count through the whole tensor, and PyTorch's through one image.
    """
    wants_indices = len(node.results) == 2
    if wants_indices and DYNAMIC in x.shape:
        needs_static_shapes(node)
    if not wants_indices and (DYNAMIC in x.shape or _is_plain(node, x)):
        node.decline("PyTorch has this pool")
    places = _places(x, node.attributes.get("storage_order", 0)) if wants_indices else None
    return tuple(largest(x, _windows(node, x), places))


@rule("MaxUnpool", "onnx")
def max_unpool(node: Node, x: Tensor, indices: Tensor, _shape: Tensor | None = None) -> Tensor:
    """MaxUnpool -> a scatter into zeros"""
    flat = zeros(x, node.result.numel)
    return unary("scatter.src", flat, 0, indices.flatten(), x.flatten()).reshape(*node.result.shape)


def _is_plain(node: Node, x: Tensor) -> bool:
    """Whether it is a pool that PyTorch has too, which stays one op."""
    kernel = node.attributes["kernel_shape"]
    axes = zip(window_padding(node, x, kernel), kernel, x.shape[2:], strict=True)
    return (
        x.is_float
        and len(kernel) <= 3
        and not (DYNAMIC in x.shape[2:] and node.attributes.get("auto_pad", "").startswith("SAME"))
        and set(per_axis(node, "dilations", len(kernel))) == {1}
        and all(
            before == after <= size // 2 and (length == DYNAMIC or size <= before + length + after)
            for (before, after), size, length in axes
        )
    )


def _windows(node: Node, x: Tensor) -> dict[int, Windows]:
    kernel = node.attributes["kernel_shape"]
    steps = (per_axis(node, name, len(kernel)) for name in ("strides", "dilations"))
    axes = zip(kernel, window_padding(node, x, kernel), *steps, strict=True)
    return {
        dim: Windows.sliding(x.shape[dim], node.result.shape[dim], size, stride, before, dilation)
        for dim, (size, (before, _), stride, dilation) in enumerate(axes, 2)
    }


def _places(x: Tensor, column_major: bool) -> Tensor:
    """The flat position of each element."""
    inner = (x.shape[2:d] if column_major and d >= 2 else x.shape[d + 1 :] for d in range(x.rank))
    return positions(x, dict(enumerate(map(math.prod, inner))))
