"""The primitives that PyTorch's decompositions end in, and that torch-mlir has no op for."""

import math
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions.fits import fitted

prims: Any = torch.ops.prims

_SHIFT = 6
"""From here on, the first terms of Stirling's series are exact to about 1e-11."""

_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66}


def _shifted(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` mirrored to be positive, whether that is small, and it moved to where series hold."""
    positive = torch.where(x < 0, 1 - x, x.abs())
    is_small = positive < _SHIFT
    return positive, is_small, torch.where(is_small, positive + _SHIFT, positive)


@fitted(0.75, 2.5)
def _rest_of_log_gamma(x: Tensor) -> Tensor:
    """Without its two roots, near which the series would leave no digit."""
    return x.lgamma() / ((x - 1) * (x - 2))


def _log_gamma(x: Tensor) -> Tensor:
    positive, is_small, z = _shifted(x)
    series = sum(b / (n * (n - 1)) / z ** (n - 1) for n, b in _BERNOULLI.items())
    value = (z - 0.5) * (z.log() - 1) + (math.log(2 * math.pi) - 1) / 2 + series
    rising = math.prod([positive + step for step in range(1, _SHIFT)], start=positive)
    value = torch.where(is_small, value - rising.log(), value)
    near_roots = (positive - 1) * (positive - 2) * _rest_of_log_gamma(positive)
    value = torch.where((positive > 0.75) & (positive < 2.5), near_roots, value)
    mirrored = math.log(math.pi) - (math.pi * (x - x.round())).sin().abs().log() - value
    mirrored = torch.where(x == x.round(), math.inf, mirrored)
    return torch.where(x.isinf(), math.inf, torch.where(x < 0, mirrored, value))


def _digamma(x: Tensor) -> Tensor:
    positive, is_small, z = _shifted(x)
    value = z.log() - 0.5 / z - sum(b / n / z**n for n, b in _BERNOULLI.items())
    steps = sum(1 / (positive + step) for step in range(_SHIFT))
    value = torch.where(is_small, value - steps, value)
    angle = math.pi * (x - x.round())
    mirrored = torch.where(angle == 0, math.nan, value - math.pi * angle.cos() / angle.sin())
    return torch.where(x == 0, -1 / x, torch.where(x < 0, mirrored, value))


def _normal(shape: Any, *, mean: float, std: float, dtype: torch.dtype, **_: Any) -> Tensor:
    return torch.randn(shape, dtype=dtype) * std + mean


def _divide(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


def _threshold_gradient(gradient: Tensor, x: Tensor, threshold: float) -> Tensor:
    """PyTorch's decomposition does not promote, as eager does."""
    dtype = torch.result_type(gradient, x)
    limit = threshold if dtype.is_floating_point else int(threshold)
    return torch.where(x.to(dtype) <= limit, 0, gradient.to(dtype))


RULES: internals.Table = {
    torch.ops.aten.threshold_backward.default: _threshold_gradient,
    prims.lgamma.default: _log_gamma,
    prims.digamma.default: _digamma,
    prims.normal.default: _normal,
    prims.div.default: _divide,
    prims.fmax.default: lambda a, b: torch.where((a > b) | (b != b), a, b),
    prims.fmin.default: lambda a, b: torch.where((a < b) | (b != b), a, b),
}
