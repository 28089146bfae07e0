"""The pools that PyTorch has no equal of: uneven pads, dilated averages, and ONNX's indices."""

import math

import numpy as np

from torch_mlir_static.backends.rules.pools import Windows, largest
from torch_mlir_static.backends.rules.sampling import Taps, resample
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
    pads, taps = window_padding(node, x, kernel), {}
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
    for dim, window in _windows(node, x).items():
        counted = window.inside
        if node.attributes.get("count_include_pad"):
            counted = window.places < x.shape[dim] + pads[dim - 2][1]
            if is_disputed and not counted.all():
                node.refuse(
                    "ceil_mode lets a dilated window overhang, which ONNX's own test counts as "
                    "padding and onnxruntime does not; pad the input, or set count_include_pad to 0"
                )
        taps[dim] = Taps(window.filled(), window.inside / counted.sum(1, keepdims=True).clip(1))
    return resample(x, taps)


@rule("LpPool", "onnx")
def lp_pool(node: Node, x: Tensor) -> Tensor:
    """LpPool -> the root of a sum of gathered windows"""
    power = node.attributes.get("p", 2)
    taps = {dim: Taps(w.filled(), w.inside * 1.0) for dim, w in _windows(node, x).items()}
    total = resample(unary("pow.Tensor_Scalar", abs(x), float(power)), taps)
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
    found = {}
    for dim, (size, (before, _), stride, dilation) in enumerate(axes, 2):
        starts = np.arange(node.result.shape[dim]) * stride - before
        places = starts[:, None] + np.arange(size) * dilation
        # A window may lie wholly in the padding, and must still gather something.
        inside = (places >= 0) & (places < x.shape[dim])
        found[dim] = Windows(np.where(inside.any(1, keepdims=True), places, 0), inside)
    return found


def _places(x: Tensor, column_major: bool) -> Tensor:
    """The flat position of each element."""
    inner = (x.shape[2:d] if column_major and d >= 2 else x.shape[d + 1 :] for d in range(x.rank))
    return positions(x, dict(enumerate(map(math.prod, inner))))
