"""Resize as gathers and weighted sums."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules import sampling
from torch_mlir_static.backends.rules.sampling import Array
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along, take
from torch_mlir_static.rewrite.tensor import BOOL, DYNAMIC, Tensor, where

DEFAULTS = {
    "mode": "nearest",
    "coordinate_transformation_mode": "half_pixel",
    "nearest_mode": "round_prefer_floor",
    "keep_aspect_ratio_policy": "stretch",
    "cubic_coeff_a": -0.75,
    "extrapolation_value": 0.0,
    "exclude_outside": 0,
    "antialias": 0,
    "axes": None,
}


@dataclass(frozen=True)
class _Axis:
    """One resized dim. Its reals are f32, as in onnxruntime: a rounding can pick another pixel."""

    size: int
    count: int
    scale: np.float32
    start: np.float32
    end: np.float32


def _half_pixel(x: Array, axis: _Axis) -> Array:
    return (x + 0.5) / axis.scale - 0.5


def _symmetric(x: Array, axis: _Axis) -> Array:
    offset = axis.size / 2 * (1 - axis.count / (axis.scale * axis.size))
    return offset + (x + 0.5) / axis.scale - 0.5


def _cropped(x: Array, axis: _Axis) -> Array:
    last = axis.size - 1
    if axis.count == 1:
        return x + (axis.start + axis.end) / 2 * last
    return axis.start * last + x * (axis.end - axis.start) * last / (axis.count - 1)


_POINTS: dict[str, Callable[[Array, _Axis], Array]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": _symmetric,
    "pytorch_half_pixel": lambda x, axis: _half_pixel(x, axis) if axis.count > 1 else x,
    "align_corners": lambda x, axis: x * (axis.size - 1) / max(axis.count - 1, 1),
    "asymmetric": lambda x, axis: x / axis.scale,
    "tf_half_pixel_for_nn": lambda x, axis: (x + 0.5) / axis.scale,
    "tf_crop_and_resize": _cropped,
}
"""Where each output lies in the input, by coordinate mode."""

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda points: np.ceil(points - 0.5),
    "round_prefer_ceil": lambda points: np.floor(points + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@rule("Resize", "onnx", dynamic=True)
def resize(node: Node, x: Tensor, *given: Tensor | None) -> Tensor:
    """Resize -> a gather for each axis, or a weighted sum of gathers"""
    options = {**DEFAULTS, **node.attributes}
    if not _is_valid(options):
        node.decline("ONNX has no such mode")
    axes = _resized_axes(x, node.result, options, *given)
    if axes is None:
        node.decline("a resized dim is dynamic, or its scale is not constant")
    if node.target.has(Feature.RESIZE) and _is_plain(x, axes, options):
        node.decline("torch-mlir converts this form")
    return _resize(x, axes, options)


def _is_valid(options: dict[str, Any]) -> bool:
    return (
        options["mode"] in ("nearest", "linear", "cubic")
        and options["coordinate_transformation_mode"] in _POINTS
        and options["nearest_mode"] in _ROUNDINGS
    )


def _resized_axes(
    x: Tensor,
    result: Tensor,
    options: dict[str, Any],
    roi: Any = None,
    scales: Any = None,
    sizes: Any = None,
) -> dict[int, _Axis] | None:
    """The dims that change. None if one of them is dynamic, or depends on data."""
    dims = [dim % x.rank for dim in options["axes"] or range(x.rank)]
    crops = options["coordinate_transformation_mode"] == "tf_crop_and_resize" and roi is not None
    box = roi.literal() if crops else np.repeat([0, 1], len(dims))
    if sizes is None:
        factors = scales.literal()
    else:
        factors = _factors(x, result, dims, sizes.literal(), options)
    if box is None or factors is None:
        return None
    axes = {}
    reals = np.array([factors, *box.reshape(2, -1)], np.float32).T
    for dim, (scale, start, end) in zip(dims, reals, strict=True):
        if (scale, start, end) != (1, 0, 1):
            axes[dim] = _Axis(x.shape[dim], result.shape[dim], scale, start, end)
    is_known = all(min(axis.size, axis.count) > 0 for axis in axes.values())
    return axes if is_known else None


def _factors(
    x: Tensor, result: Tensor, dims: list[int], sizes: Array | None, options: dict[str, Any]
) -> Array | None:
    """The scales that the operand `sizes` stands for."""
    policy = options["keep_aspect_ratio_policy"]
    before = np.array([x.shape[dim] for dim in dims], np.float32)
    after = np.array([result.shape[dim] for dim in dims], np.float32)
    if DYNAMIC in before or DYNAMIC in after or 0 in before:
        return None
    if policy == "stretch":
        return after / before
    pick = np.min if policy == "not_larger" else np.max
    return None if sizes is None else np.full(len(dims), pick(sizes.astype(np.float32) / before))


def _is_plain(x: Tensor, axes: dict[int, _Axis], options: dict[str, Any]) -> bool:
    """Whether it is a plain enlargement of an image, which stays one op that linalg has."""
    coordinates = options["coordinate_transformation_mode"]
    if options["mode"] == "nearest":
        plain = coordinates == "asymmetric" and options["nearest_mode"] == "floor"
    else:
        plain = options["mode"] == "linear"
        plain &= coordinates in ("half_pixel", "pytorch_half_pixel", "align_corners")
    rare = "keep_aspect_ratio_policy", "extrapolation_value", "exclude_outside", "antialias", "axes"
    return (
        plain
        and (x.rank, x.dtype) == (4, "f32")
        and all(options[name] == DEFAULTS[name] for name in rare)
        and all(dim >= 2 and axis.scale.is_integer() for dim, axis in axes.items())
    )


def _resize(x: Tensor, axes: dict[int, _Axis], options: dict[str, Any]) -> Tensor:
    coordinates = options["coordinate_transformation_mode"]
    points = {
        dim: _POINTS[coordinates](np.arange(axis.count, dtype=np.float32), axis)
        for dim, axis in axes.items()
    }
    if options["mode"] == "nearest":
        for dim, axis in axes.items():
            nearest = _ROUNDINGS[options["nearest_mode"]](points[dim]).astype(np.int64)
            x = take(x, dim, nearest.clip(0, axis.size - 1))
    else:
        x = sampling.resample(x, {dim: _taps(points[dim], axes[dim], options) for dim in axes})
    if coordinates == "tf_crop_and_resize":
        for dim, axis in axes.items():
            inside = along((points[dim] >= 0) & (points[dim] <= axis.size - 1), dim, x.rank)
            x = where(x.constant(inside, BOOL), x, options["extrapolation_value"])
    return x


def _taps(points: Array, axis: _Axis, options: dict[str, Any]) -> sampling.Taps:
    is_cubic = options["mode"] == "cubic"
    kernel = sampling.cubic(options["cubic_coeff_a"]) if is_cubic else sampling.LINEAR
    stretch = max(1 / float(axis.scale), 1) if options["antialias"] else 1
    return sampling.interpolating(points, axis.size, kernel, stretch, options["exclude_outside"])
