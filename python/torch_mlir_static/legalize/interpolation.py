"""`F.interpolate` in every mode and rank, with PyTorch's own choice of source points."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from torch_mlir_static.legalize import sampling
from torch_mlir_static.legalize.rules import BACK_ENDS, LINALG, Node, Rule, forms
from torch_mlir_static.legalize.selection import take
from torch_mlir_static.legalize.tensor import DYNAMIC, Tensor
from torch_mlir_static.targets import Target

Scales = Sequence[float | None] | None

_NATIVE = {
    Target.LINALG: ("nearest", "bilinear", "upsample_nearest2d"),
    Target.TOSA: ("upsample_bilinear2d",),
    Target.STABLEHLO: (),
}
"""The modes and ops that a back end gets right where they enlarge an image by whole factors."""


def upsample(node: Node, x: Tensor, _size: Any, *rest: Any) -> Tensor | None:
    """upsample_<mode>(x, size, [align_corners], scales...) -> gathers and weighted sums"""
    align_corners = "nearest" not in node.name and rest[0]
    scales = rest if "nearest" in node.name else rest[1:]
    scales = scales[0] if node.name.endswith(".vec") else scales
    return _interpolate(node, x, node.name, scales, align_corners, "_aa" in node.name)


def interpolate(
    node: Node,
    x: Tensor,
    _size: Any,
    scales: Scales,
    mode: str,
    align_corners: bool | None,
    recompute_scales: bool | None,
    antialias: bool,
) -> Tensor | None:
    """__interpolate(x, size, scales, mode, ...) -> gathers and weighted sums"""
    if mode not in ("nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic"):
        return None
    scales = None if recompute_scales else scales
    return _interpolate(node, x, mode, scales, bool(align_corners), antialias)


def dynamic_bilinear(
    node: Node, x: Tensor, size: Any, align_corners: bool, scales: Scales
) -> Tensor | None:
    """upsample_bilinear2d.vec(x: [1,3,?,?]) -> __interpolate(x, "bilinear"), which linalg has"""
    if not all(isinstance(scale, float) and scale.is_integer() for scale in scales or ()):
        return None
    operands = x, size, scales, "bilinear", align_corners, None, False
    return node.result.emit("__interpolate.size_list_scale_list", *operands)


def _interpolate(
    node: Node, x: Tensor, mode: str, scales: Scales, align_corners: bool, antialias: bool
) -> Tensor | None:
    result = node.result
    if DYNAMIC in x.shape[1:] + result.shape[1:] or not (x.is_float or "nearest" in mode):
        return None
    is_native = mode.removesuffix(".vec") in _NATIVE[node.target] and not antialias
    if is_native and _is_whole_enlargement(x, result, scales):
        return None
    # PyTorch finds its points in the precision of the data, and a rounding can pick another pixel.
    real: Any = np.float64 if x.dtype == "f64" and "nearest" not in mode else np.float32
    kernel = sampling.cubic(-0.5 if antialias else -0.75) if "cubic" in mode else sampling.LINEAR
    taps = {}
    for dim, scale in enumerate(scales or [None] * (x.rank - 2), start=2):
        size, count = x.shape[dim], result.shape[dim]
        step = real(1 / scale) if scale else real(size) / real(count)
        outputs = np.arange(count, dtype=real)
        if "nearest" in mode:
            x = take(x, dim, _nearest(outputs, step, size, "exact" in mode, x.rank))
            continue
        if size == count and (kernel is sampling.LINEAR or antialias):
            continue
        if align_corners:
            step = real(size - 1) / real(count - 1) if count > 1 else real(0)
        points = outputs * step if align_corners and not antialias else (outputs + 0.5) * step - 0.5
        stretch = max(float(step), 1) if antialias else 1
        taps[dim] = sampling.interpolating(points, size, kernel, stretch, antialias)
    return sampling.resample(x, taps) if taps else x


def _is_whole_enlargement(x: Tensor, result: Tensor, scales: Scales) -> bool:
    ratios = [count / size for size, count in zip(x.shape[2:], result.shape[2:], strict=True)]
    return (
        (x.rank, x.dtype) == (4, "f32")
        and all(ratio.is_integer() and ratio > 1 for ratio in ratios)
        and list(scales or ratios) in (ratios, [None, None])
    )


def _nearest(outputs: sampling.Array, step: Any, size: int, exact: bool, rank: int) -> Any:
    if not exact and rank == 4 and len(outputs) in (size, 2 * size):
        step = size / len(outputs)  # Here the 2-d kernel ignores the scale that it was given.
    points = (outputs + 0.5) * step if exact else outputs * step
    return np.minimum(np.floor(points).astype(np.int64), size - 1)


_UPSAMPLINGS = (
    forms("1 2 3", "upsample_nearest{}d", "_upsample_nearest_exact{}d")
    + forms("linear1d bilinear2d trilinear3d bicubic2d", "upsample_{}")
    + forms("bilinear bicubic", "_upsample_{}2d_aa")
)

RULES = (
    Rule(forms(_UPSAMPLINGS, "{}", "{}.vec"), upsample, BACK_ENDS, keep=True, dynamic=True),
    Rule("upsample_bilinear2d.vec", dynamic_bilinear, LINALG, dynamic=True),
    Rule("upsample_bilinear2d.vec", dynamic_bilinear, LINALG, dynamic=True, scalars=True),
    Rule("__interpolate.size_list_scale_list", interpolate, BACK_ENDS, dynamic=True),
)
