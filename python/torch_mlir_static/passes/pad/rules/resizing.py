"""Interpolation, as gathers at places that are computed from the true sizes."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.reals import precise, real, whole
from torch_mlir_static.passes.pad.rules.products import product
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


@rule(forms("bilinear bicubic", "_upsample_{}2d_aa", "_upsample_{}2d_aa.vec"), scalars=True)
def antialiased(node: Op, x: Padded, dims: list[Dim] | None, corners: bool, *scales: Any) -> Padded:
    """upsample_aa(x: [n], m) -> x @ the [n, m] weights of a filter that widens with n / m"""
    scales = scales[0] if node.name.endswith(".vec") else scales
    scope, x = x.scope, widened(x)
    for axis, new, step in _steps(x, dims, scales, corners):
        rows, shape = x.movedim(axis, -1), (x.shape[axis], new)
        centers = (scope.iota(most(new)).to("f32") + 0.5) * step
        gaps = scope.iota(most(shape[0]), 0, 2).to("f32") + 0.5 - centers
        far = abs(gaps) / step.binary("maximum", 1)
        weights = (-far + 1).binary("maximum", 0)
        if "cubic" in node.name:
            weights = where(far < 1, _near(far, -0.5), where(far < 2, _far(far, -0.5), 0))
        weights = x.like(weights.to(x.dtype), shape).filled(0, [0])
        matrix = Padded.of(scope, weights / weights.sum(0), shape)
        x = product(rows, matrix, x.dtype).movedim(-1, axis)
    return x


@rule("__interpolate.size_list_scale_list", scalars=True)
def interpolate(node: Op, x: Padded, dims: Any, scales: Any, mode: str, *options: Any) -> Padded:
    """interpolate(x, size, mode) -> as upsample"""
    corners, recomputes, antialias = options
    mode = mode.removeprefix("bi").removeprefix("tri")
    if mode not in _MODES or antialias or recomputes:
        node.refuse(f"its mode {mode!r}, or an option of it, has no rule")
    return _resized(x, dims, scales, mode, bool(corners))


def _steps(
    x: Padded, dims: Any, scales: Sequence[Any] | None, corners: bool
) -> Iterator[tuple[int, Dim, Tensor]]:
    """Each axis that changes, its new size, and how far apart its new elements are in the old."""
    scope = x.scope
    for n, scale in enumerate(scales or [None] * (x.rank - 2)):
        axis, old = n + 2, x.shape[n + 2]
        new = scope.size(dims[n] if dims else whole(scope, real(scope, "mul", old, scale)), 1)
        scope.require(sizes.at_least(old, 1))
        if sizes.same(old, new):
            continue
        if corners:
            ratio = old - 1, sizes.maximum(new - 1, 1)
        else:
            ratio = (old, new) if scale is None else (1, scale)
        step = precise(scope, real(scope, "div", *ratio))
        if scale is not None and not corners:  # PyTorch copies an axis whose size stays.
            step = where(scope.tensor(sizes.equal(old, new), BOOL), step.constant(1), step)
        yield axis, new, step


def _resized(x: Padded, dims: Any, scales: Any, mode: str, corners: bool) -> Padded:
    for axis, new, step in _steps(x, dims, scales, corners):
        places = x.scope.iota(most(new)).to("f32")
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


def _near(distance: Tensor, slope: float = _CUBIC) -> Tensor:
    return (distance * (slope + 2) - (slope + 3)) * distance * distance + 1


def _far(distance: Tensor, slope: float = _CUBIC) -> Tensor:
    return (((distance - 5) * distance + 8) * distance - 4) * slope
