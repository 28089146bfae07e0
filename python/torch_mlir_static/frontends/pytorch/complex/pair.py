"""A complex value as two real ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Pair:
    real: Any
    """A tensor or a number, and `imag` is the same kind."""
    imag: Any

    @staticmethod
    def of(value: Any) -> Pair:
        if isinstance(value, Pair):
            return value
        return Pair(value, torch.zeros_like(value) if isinstance(value, Tensor) else 0)

    @staticmethod
    def polar(length: Any, angle: Tensor) -> Pair:
        return Pair(length * angle.cos(), length * angle.sin())

    def map(self, function: Callable[[Any], Any]) -> Pair:
        return Pair(function(self.real), function(self.imag))

    def conj(self) -> Pair:
        return Pair(self.real, -self.imag)

    def abs(self) -> Tensor:
        """Scaled by the larger part, so that no square overflows."""
        real, imag = self.real.abs(), self.imag.abs()
        large, small = torch.maximum(real, imag), torch.minimum(real, imag)
        ratio = torch.where(small == large, 1, small / large)
        return large * (1 + ratio * ratio).sqrt()

    def angle(self) -> Tensor:
        return torch.atan2(self.imag, self.real)

    def stacked(self) -> Tensor:
        return torch.stack([self.real, self.imag], -1)


def product(multiply: Callable[[Any, Any], Any], a: Any, b: Any) -> Pair:
    """For any product that is linear in each operand. One of the two may be real."""
    if not isinstance(b, Pair):
        return Pair(multiply(a.real, b), multiply(a.imag, b))
    if not isinstance(a, Pair):
        return Pair(multiply(a, b.real), multiply(a, b.imag))
    return Pair(
        multiply(a.real, b.real) - multiply(a.imag, b.imag),
        multiply(a.real, b.imag) + multiply(a.imag, b.real),
    )
