"""Bessel functions of the orders 0 and 1: a known form, times a fit of what is left."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, special

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions.fits import Function, fitted, in_floats

aten: Any = internals.aten

_NEAR_K, _NEAR_J = 2, 5
"""Up to here a function is fitted in the square of its operand, and beyond in the inverse."""


class _Order:
    """The functions of one order. Those whose names end in `e` are scaled by `exp(±|x|)`."""

    def __init__(self, order: int) -> None:
        self._order = order
        i, ie, k, ke, j, y = (
            getattr(special, name.format(order))
            for name in (
                *("i{}", "i{}e", "modified_bessel_k{}", "scaled_modified_bessel_k{}"),
                *("bessel_j{}", "bessel_y{}"),
            )
        )
        odd, sign = self._odd, (-1) ** order

        def near(limit: float, exact: Function) -> Function:
            fit = fitted(0, limit**2)(lambda square: exact(square.sqrt()))
            return lambda x: fit(x * x)

        def far(limit: float, exact: Function) -> Function:
            fit = fitted(0, 1 / limit)(lambda inverse: exact(1 / inverse) * inverse.rsqrt())
            return lambda x: fit(1 / x) * x.rsqrt()

        def rest_of_ie(t: Tensor) -> Tensor:
            x = 4 / t - 4
            return ie(x) / odd(x / (x + 1)) * (x + 1).sqrt()  # type: ignore[no-any-return]

        self._rest_of_ie = fitted(0, 1)(rest_of_ie)
        self._near_k = near(_NEAR_K, lambda x: (k(x) + sign * x.log() * i(x)) * odd(x))
        self._far_ke = far(_NEAR_K, ke)
        self._near_j = near(_NEAR_J, lambda x: j(x) / odd(x))
        self._near_y = near(_NEAR_J, lambda x: (y(x) - 2 / math.pi * x.log() * j(x)) * odd(x))
        self._in_phase = far(_NEAR_J, lambda x: j(x) * x.cos() + y(x) * x.sin())
        self._across = far(_NEAR_J, lambda x: y(x) * x.cos() - j(x) * x.sin())

    def _odd(self, x: Any) -> Any:
        return x if self._order else 1

    def ie(self, x: Tensor) -> Tensor:
        size = x.abs()
        share = torch.where(size.isinf(), x.sign(), x / (size + 1))
        return self._rest_of_ie(4 / (size + 4)) * (size + 1).rsqrt() * self._odd(share)  # type: ignore[no-any-return]

    def i(self, x: Tensor) -> Tensor:
        return self.ie(x) * x.abs().exp()

    def _small_k(self, x: Tensor) -> Tensor:
        value = self._near_k(x) / self._odd(x) - (-1) ** self._order * x.log() * self.i(x)
        return torch.where(x == 0, math.inf, value)

    def ke(self, x: Tensor) -> Tensor:
        return torch.where(x <= _NEAR_K, self._small_k(x) * x.exp(), self._far_ke(x))

    def k(self, x: Tensor) -> Tensor:
        return torch.where(x <= _NEAR_K, self._small_k(x), self._far_ke(x) * (-x).exp())

    def j(self, x: Tensor) -> Tensor:
        size = x.abs()
        waves = self._in_phase(size) * size.cos() - self._across(size) * size.sin()
        small = self._near_j(x) * self._odd(x)
        return torch.where(size <= _NEAR_J, small, waves * self._odd(x.sign()))

    def y(self, x: Tensor) -> Tensor:
        waves = self._in_phase(x) * x.sin() + self._across(x) * x.cos()
        j = self._near_j(x) * self._odd(x)
        small = self._near_y(x) / self._odd(x) + 2 / math.pi * x.log() * j
        return torch.where(x == 0, -math.inf, torch.where(x <= _NEAR_J, small, waves))


def _spherical_j0(x: Tensor) -> Tensor:
    return torch.where(x.isinf(), 0, torch.where(x.abs() < 1e-9, 1, x.sin() / x))


def _kaiser_window(length: Any, periodic: bool = True, beta: float = 12.0, **options: Any) -> Any:
    if not isinstance(length, int):
        return NotImplemented
    with internals.untraced():
        window = torch.kaiser_window(length, periodic, beta, dtype=options.get("dtype"))
    return internals.constant(window)


def _formulas() -> dict[str, Callable[..., Tensor]]:
    found = {"i0": _Order(0).i, "special_i1": _Order(1).i}
    for number in range(2):
        order = _Order(number)
        found |= {
            f"special_i{number}e": order.ie,
            f"special_modified_bessel_i{number}": order.i,
            f"special_modified_bessel_k{number}": order.k,
            f"special_scaled_modified_bessel_k{number}": order.ke,
            f"special_bessel_j{number}": order.j,
            f"special_bessel_y{number}": order.y,
        }
    return {**found, "special_spherical_bessel_j0": _spherical_j0}


RULES: internals.Table = {
    **{getattr(aten, name).default: in_floats(formula) for name, formula in _formulas().items()},
    **dict.fromkeys(internals.overloads("kaiser_window"), _kaiser_window),
}
