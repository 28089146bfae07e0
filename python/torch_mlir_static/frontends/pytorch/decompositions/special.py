"""Relatives of the error function, the zeta function, and Chebyshev's polynomials."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor, special

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions.fits import fitted, in_floats

aten: Any = internals.aten

_SUMMED = 10
"""The terms of zeta's series that are added one by one. Euler and Maclaurin give the rest."""
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)


@fitted(0, 1)
def _rest_of_erfcx(t: Tensor) -> Tensor:
    x = 3 / t - 3
    return special.erfcx(x) * (x + 1)  # type: ignore[no-any-return]


def _erfcx(x: Tensor) -> Tensor:
    tail = _rest_of_erfcx(3 / (x.abs() + 3)) / (x.abs() + 1)
    return torch.where(x < 0, 2 * (x * x).exp() - tail, tail)


@fitted(0, math.log1p(700 / 4))
def _rest_of_erfinv(s: Tensor) -> Tensor:
    depth = 4 * s.expm1()
    x = (-(-depth).expm1()).sqrt()
    found = torch.where(
        x < 0.9, x.erfinv(), special.ndtri((-depth).exp() / (2 + 2 * x)) / -(2**0.5)
    )
    return found / x / (depth + 1).sqrt()


def _erfinv(x: Tensor, margin: Tensor) -> Tensor:
    """`margin` is `1 - x * x`, which the caller knows more exactly."""
    depth = -margin.log()
    return x * _rest_of_erfinv((depth / 4).log1p()) * (depth + 1).sqrt()


def _positive_zeta(s: Tensor, q: Tensor) -> Tensor:
    head = ((q.unsqueeze(-1) + torch.arange(_SUMMED)) ** -s.unsqueeze(-1)).sum(-1)
    start = q + _SUMMED
    factor, tail = s / start, torch.full_like(start, 0.5)
    for half, number in enumerate(_BERNOULLI, 1):
        tail = tail + factor * (number / math.factorial(2 * half))
        factor = factor * ((s + (2 * half - 1)) / start) * ((s + 2 * half) / start)
    last = start ** (1 - s)
    return head + torch.where(last == 0, 0, last * (1 / (s - 1) + tail / start))


def _zeta(s: Tensor, q: Tensor) -> Tensor:
    """The terms with a negative base are the difference of two series with a positive one."""
    s, q = torch.broadcast_tensors(s, q)  # type: ignore[no-untyped-call]
    is_negative, part = q <= 0, q - q.floor()
    starts = torch.stack([torch.where(is_negative, part, q), q.ceil() - q, 1 - q])
    rising, falling, beyond = _positive_zeta(s, starts).unbind()
    mirrored = torch.where(s % 2 == 1, rising - falling + beyond, rising + falling - beyond)
    mirrored = torch.where(part == 0, math.inf, torch.where(s == s.floor(), mirrored, math.nan))
    value = torch.where(is_negative, mirrored, rising)
    return torch.where(s == 1, math.inf, torch.where(s < 1, math.nan, value))


def _polygamma(order: int, x: Tensor) -> Any:
    def formula(x: Tensor) -> Tensor:
        factor: int = (-1) ** (order + 1) * math.factorial(order)
        return _zeta(torch.full_like(x, order + 1), x) * float(factor)

    return in_floats(formula)(x) if order else x.digamma()


def _chebyshev(kind: str, is_shifted: bool, x: Tensor, n: Tensor) -> Tensor:
    """A quotient of waves within -1 and 1, and of their hyperbolic kin outside."""
    x, n = 2 * x - 1 if is_shifted else x, n.trunc()
    size = x.abs()
    inner, outer = size.clamp(max=1).acos(), size.clamp(min=1).acosh()
    root = (outer * n * 0.5).exp()

    def cosines(offset: float) -> Tensor:
        waves = (inner * (n + offset)).cos() / (inner * offset).cos()
        below = 1 + (outer * (-2 * offset)).exp() if offset else 2
        above = 1 + (outer * -2 * (n + offset)).exp()
        return torch.where(size <= 1, waves, root * (above / below) * root)

    def sines(offset: float) -> Tensor:
        waves = (inner * (n + offset)).sin() / (inner * offset).sin()
        ratio = (outer * -2 * (n + offset)).expm1() / (outer * (-2 * offset)).expm1()
        value = torch.where(size < 1, waves, root * ratio * root)
        return torch.where(size == 1, n / offset + 1, value)

    if kind in "tu":
        value = cosines(0) if kind == "t" else sines(1)
        # An odd one has a root at 0, where the angle from the other axis keeps its digits.
        angle = size.clamp(max=1).asin()
        small = (angle * n).sin() if kind == "t" else (angle * (n + 1)).sin() / angle.cos()
        value = torch.where((size < 0.5) & (n % 2 == 1), small * (2 - n % 4), value)
    else:  # Each of these two is the other's mirror image.
        value = torch.where((x < 0) ^ (kind == "v"), cosines(0.5), sines(0.5))
    value = torch.where((x < 0) & (n % 2 == 1), -value, value)
    return torch.where(n < 0, 0, torch.where(n == 0, 1, value))


RULES: internals.Table = {
    aten.special_erfcx.default: in_floats(_erfcx),
    aten.erfinv.default: in_floats(lambda x: _erfinv(x, (1 - x) * (1 + x))),
    aten.special_ndtri.default: in_floats(lambda p: _erfinv(2 * p - 1, 4 * p * (1 - p)) * 2**0.5),
    **dict.fromkeys(internals.overloads("special_zeta"), in_floats(_zeta)),
    aten.polygamma.default: _polygamma,
    **{
        op: in_floats(partial(_chebyshev, kind, bool(prefix)))
        for kind in "tuvw"
        for prefix in ("", "shifted_")
        for op in internals.overloads(f"special_{prefix}chebyshev_polynomial_{kind}")
    },
}
