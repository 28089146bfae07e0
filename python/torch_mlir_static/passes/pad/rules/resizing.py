"""Interpolation, as gathers at places that are computed from the true sizes."""

from collections.abc import Sequence
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.rules.numbers import precise, real, whole
from torch_mlir_static.passes.pad.rules.reductions import widened
from torch_mlir_static.passes.pad.scope import clamp, on_axis
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, where

_MODES = ("nearest", "nearest-exact", "linear", "cubic")
_CUBIC = -0.75


@rule(
    forms(
        "1d 2d 3d",
        *(
            f"{name}{{}}{form}"
            for name in ("upsample_nearest", "_upsample_nearest_exact")
            for form in ("", ".vec")
        ),
    )
    + forms("linear1d bilinear2d trilinear3d bicubic2d", "upsample_{}", "upsample_{}.vec"),
    scalars=True,
)
def upsample(node: Op, x: Padded, dims: list[Dim] | None, *options: Any) -> Padded:
    """upsample_nearest(x: [n], m) -> a gather of floor(i * n / m)"""
    mode = next(m for m in reversed(_MODES) if m.replace("-", "_") in node.name)
    corners, *scales = (False, *options) if "nearest" in mode else options
    return _resized(x, dims, scales[0] if node.name.endswith(".vec") else scales, mode, corners)


@rule("__interpolate.size_list_scale_list", scalars=True)
def interpolate(node: Op, x: Padded, dims: Any, scales: Any, mode: str, *options: Any) -> Padded:
    """interpolate(x, size, mode) -> as upsample"""
    corners, recomputes, antialias = options
    mode = mode.removeprefix("bi").removeprefix("tri")
    if mode not in _MODES or antialias or recomputes:
        node.refuse(f"its mode {mode!r}, or an option of it, has no rule")
    return _resized(x, dims, scales, mode, bool(corners))


def _resized(
    x: Padded, dims: Any, scales: Sequence[Any] | None, mode: str, corners: bool
) -> Padded:
    scope = x.scope
    for n, scale in enumerate(scales or [None] * (x.rank - 2)):
        axis, old = n + 2, x.shape[n + 2]
        new = scope.size(dims[n] if dims else whole(scope, real(scope, "mul", old, scale)), 1)
        if sizes.same(old, new):
            continue
        if corners:
            ratio = old - 1, sizes.maximum(new - 1, 1)
        else:
            ratio = (old, new) if scale is None else (1, scale)
        step, places = precise(scope, real(scope, "div", *ratio)), scope.iota(most(new)).to("f32")
        if scale is not None and not corners:  # PyTorch copies an axis whose size stays.
            step = where(scope.tensor(sizes.equal(old, new), BOOL), step.constant(1), step)
        if mode.startswith("nearest"):
            source = (places if mode == "nearest" else places + 0.5) * step
            x = _at(x, axis, source.unary("floor"), new)
        else:
            source = places * step if corners else (places + 0.5) * step - 0.5
            x = _blended(widened(x), axis, source, new, mode)
    return x


def _at(x: Padded, axis: int, places: Tensor, size: Dim) -> Padded:
    last = x.scope.tensor(x.shape[axis] - 1)
    return shaping.pick(x, axis, clamp(places.to(INDEX), 0, last), size)


def _blended(x: Padded, axis: int, source: Tensor, size: Dim, mode: str) -> Padded:
    source = source.binary("maximum", 0) if mode == "linear" else source
    below = source.unary("floor")
    past, short = source - below, below + 1 - source
    weights = {0: short, 1: past}
    if mode == "cubic":
        weights = {-1: _far(past + 1), 0: _near(past), 1: _near(short), 2: _far(short + 1)}
    first, *others = (
        _at(x, axis, below + offset, size).tensor * on_axis(weight.to(x.dtype), axis, x.rank)
        for offset, weight in weights.items()
    )
    return x.like(sum(others, first), x.resized(axis, size))


def _near(distance: Tensor) -> Tensor:
    return (distance * (_CUBIC + 2) - (_CUBIC + 3)) * distance * distance + 1


def _far(distance: Tensor) -> Tensor:
    return (((distance - 5) * distance + 8) * distance - 4) * _CUBIC
