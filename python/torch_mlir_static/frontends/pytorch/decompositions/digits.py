"""Ops on how a number is made up: its divisors, and a float's exponent and neighbours."""

import math
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

aten: Any = internals.aten
prims: Any = torch.ops.prims


def _gcd(a: Tensor, b: Tensor) -> Tensor:
    """Euclid's steps, each to the nearest multiple: two of them divide a number by at least 5."""
    # The least integer has no magnitude. Half of it shares as much with any other number but 0.
    least = torch.iinfo(a.dtype).min
    is_least = (a | b) == least
    a, b = (torch.where(x == least, least // 2, x).abs() for x in (a, b))
    for _ in range(math.ceil(torch.iinfo(a.dtype).bits / math.log2(1 + 2**0.5)) + 1):
        rest = a.fmod(b.clamp(min=1))
        a, b = torch.where(b == 0, a, b), torch.minimum(rest, b - rest)
    return torch.where(is_least, least, a)


def _split(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`|x|` as a number from 1 up to 2 times a power of 2, with its exponent and that power.

    A binary search, since only a product with a power of 2 is exact on every back end.
    """
    rest, exponent, power = x.abs(), torch.zeros_like(x), torch.ones_like(x)
    largest = math.frexp(torch.finfo(x.dtype).max)[1] // 2
    for step in largest, *(largest >> shift for shift in range(largest.bit_length())):
        is_large, is_small = rest >= 2.0**step, rest < 2.0 ** (1 - step)

        def chosen(value: Tensor, larger: Tensor, smaller: Tensor) -> Tensor:
            return torch.where(is_large, larger, torch.where(is_small, smaller, value))  # noqa: B023

        rest = chosen(rest, rest * 2.0**-step, rest * 2.0**step)
        power = chosen(power, power * 2.0**step, power * 2.0**-step)
        exponent = chosen(exponent, exponent + step, exponent - step)
    return rest, exponent, power


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    rest, exponent, _ = _split(_widened(x))
    is_plain = (x != 0) & x.isfinite()
    mantissa = (torch.where(x < 0, -rest, rest) * 0.5).to(x.dtype)
    return torch.where(is_plain, mantissa, x), torch.where(is_plain, exponent + 1, 0).int()


def _next_after(x: Tensor, goal: Tensor) -> Tensor:
    dtype = torch.result_type(x, goal)
    limits = torch.finfo(dtype)
    x, goal = _widened(x.to(dtype)), _widened(goal.to(dtype))
    rest, _, power = _split(x)
    shrinks = (goal < x) == (x > 0)
    power = torch.where(shrinks & (rest == 1), power * 0.5, power)
    gap = power.clamp(min=limits.tiny) * limits.eps
    moved = torch.where(goal > x, x + gap, x - gap)
    moved = torch.where(x.isinf(), x.sign() * limits.max, moved)
    return torch.where(x == goal, goal, torch.where(goal.isnan(), goal, moved)).to(dtype)


RULES: internals.Table = {
    prims.gcd.default: _gcd,
    aten.frexp.Tensor: _frexp,
    aten.nextafter.default: _next_after,
}
