"""`F.interpolate` in every mode and rank, with PyTorch's own choice of source points."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules import sampling
from torch_mlir_static.rewrite import Node, Stage, forms, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor

Scales = Sequence[float | None] | None

_UPSAMPLINGS = (
    forms("1 2 3", "upsample_nearest{}d", "_upsample_nearest_exact{}d")
    + forms("linear1d bilinear2d trilinear3d bicubic2d", "upsample_{}")
    + forms("bilinear bicubic", "_upsample_{}2d_aa")
)


@rule(forms(_UPSAMPLINGS, "{}", "{}.vec"), keep=True, dynamic=True)
def upsample(
    node: Node,
    x: Tensor,
    _size: Any,
    *rest: Any,
    native: Sequence[str] = (),
    fits: Callable[[Tensor, Tensor], bool] = lambda x, result: True,
) -> Tensor:
    """upsample_<mode>(x, size, [align_corners], scales...) -> gathers and weighted sums

    `native` has the modes and ops that the back end gets right for whole factors, if the
    image `fits`.
    """
    native = native if fits(x, node.result) else ()
    align_corners = "nearest" not in node.name and rest[0]
    scales = rest if "nearest" in node.name else rest[1:]
    scales = scales[0] if node.name.endswith(".vec") else scales
    return _interpolate(node, x, node.name, scales, align_corners, "_aa" in node.name, native)


@rule("__interpolate.size_list_scale_list", dynamic=True)
def interpolate(
    node: Node,
    x: Tensor,
    _size: Any,
    scales: Scales,
    mode: str,
    align_corners: bool | None,
    recompute_scales: bool | None,
    antialias: bool,
    *,
    native: Sequence[str] = (),
) -> Tensor:
    """__interpolate(x, size, scales, mode, ...) -> gathers and weighted sums"""
    if mode not in ("nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic"):
        node.decline("its mode is unknown")
    scales = None if recompute_scales else scales
    return _interpolate(node, x, mode, scales, bool(align_corners), antialias, native)


@rule("upsample_bilinear2d.vec", stage=Stage.SCALARS, scalars=True, dynamic=True)
def dynamic_bilinear(
    node: Node, x: Tensor, size: Any, align_corners: bool, scales: Scales
) -> Tensor:
    """upsample_bilinear2d.vec(x: [1,3,?,?]) -> __interpolate(x, "bilinear"), which linalg has"""
    if not all(isinstance(scale, float) and scale.is_integer() for scale in scales or ()):
        node.decline("a scale is not a whole number")
    if DYNAMIC not in x.shape[1:] + node.result.shape[1:]:
        node.decline("its image is static")
    operands = x, size, scales, "bilinear", align_corners, None, False
    return node.result.emit("__interpolate.size_list_scale_list", *operands)


def _interpolate(
    node: Node,
    x: Tensor,
    mode: str,
    scales: Scales,
    align_corners: bool,
    antialias: bool,
    native: Sequence[str],
) -> Tensor:
    result = node.result
    if DYNAMIC in x.shape[1:] + result.shape[1:] or not (x.is_float or "nearest" in mode):
        node.decline("its image is dynamic, or no float")
    is_native = mode.removesuffix(".vec") in native and not antialias
    if is_native and _is_whole_enlargement(x, result, scales):
        node.decline("the back end has it")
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
