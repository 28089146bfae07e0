"""What the rules know of a tensor of the source model: a `Constant`, `Coded` or `Wide` one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from torch_mlir_static.backends.tosa.quantized import integers, wide
from torch_mlir_static.backends.tosa.quantized.integers import CODES, compact
from torch_mlir_static.backends.tosa.quantized.layout import Laid
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.rewrite import DeclinedError
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import Coding

_TOLERANCE = 1e-3
"""In steps: what float32 arithmetic leaves of a difference between two equal numbers."""


@dataclass(frozen=True, eq=False)
class Constant:
    """With a `scale` it is `(data - zero) * scale`, and else `data`."""

    data: Array
    scale: Array | None = None
    zero: Array = field(default_factory=lambda: np.zeros((), np.int64))
    name: str | None = None
    """The source's name for the weight that it comes from."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @cached_property
    def values(self) -> Array:
        if self.scale is None:
            return self.data
        return np.asarray((self.data.astype(np.int64) - self.zero) * self.scale, np.float32)

    def moved(self, move: Callable[[Any], Any]) -> Constant:
        def follow(array: Array) -> Array:
            is_one = array.size == 1
            return (
                array.reshape(()) if is_one else compact(move(np.broadcast_to(array, self.shape)))
            )

        scale = None if self.scale is None else follow(self.scale)
        return Constant(move(self.data), scale, follow(self.zero), self.name)


@dataclass(frozen=True, eq=False)
class Coded:
    """`table[codes]`: any function of one int8 tensor. No op is emitted until one needs it."""

    codes: Laid
    table: Array
    """In the source's dtype."""
    coding: Coding
    """That of the last quantize or dequantize."""
    levels: Array = field(default_factory=lambda: CODES)
    """What that op's own code is for each of `codes`. `table` is a function of it."""

    @staticmethod
    def of(codes: Laid, coding: Coding) -> Coded:
        return Coded(codes, coding.decode(CODES), coding)

    @staticmethod
    def of_integers(codes: Laid, dtype: np.dtype[Any], coding: Coding | None = None) -> Coded:
        """A tensor of int8 or uint8, from codes that are in its order."""
        grid = Coding.of_integers(dtype)
        return Coded(codes, grid.decode(CODES).astype(dtype), coding or grid)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @property
    def grid(self) -> Coding:
        """The values that it is likely to be among."""
        return self.coding if self.table.dtype.kind == "f" else Coding.of_integers(self.table.dtype)

    def moved(self, move: Callable[[Any], Any]) -> Coded:
        return replace(self, codes=move(self.codes))

    def encode(self, coding: Coding) -> Laid:
        return integers.look_up(self.codes, coding.encode(self.table))

    def linear(self) -> Wide | None:
        """As int8 codes times a scale, if `table` is a line, or a clamped one, in `levels`."""
        levels, first = np.unique(self.levels, return_index=True)
        table = self.table.astype(np.float64)
        if not np.isfinite(table).all():
            return None
        changes = np.flatnonzero(np.diff(values := table[first]))
        if not changes.size:
            return None
        start, stop = changes[0], changes[-1] + 1
        low, high = int(levels[start]), int(levels[stop])
        scale = (values[stop] - values[start]) / (high - low)
        crossing, codes = low - values[start] / scale, self.levels.clip(low, high)
        if abs(table / scale - (codes - crossing)).max() > _TOLERANCE:
            return None
        zero = int(np.clip(round(crossing), -128, 127))
        offset = 0.0 if abs(zero - crossing) < _TOLERANCE else (zero - crossing) * scale
        ints = integers.look_up(self.codes, codes)
        return Wide(ints, low - zero, high - zero, np.asarray(scale), np.asarray(offset), zero)


Real: TypeAlias = Constant | Coded | Wide


def lies_on(x: Real, coding: Coding) -> bool:
    """Whether `coding` has a code for each value of `x`."""
    if isinstance(x, Wide):
        return False
    values = x.table if isinstance(x, Coded) else compact(x.values)
    with np.errstate(invalid="ignore"):
        gaps = abs(coding.decode(coding.encode(values)) - values)
    return bool((gaps <= _TOLERANCE * coding.scale).all())


def encode(x: Real, coding: Coding, like: Laid) -> Laid:
    """The codes of `x`. A constant's are stored as `like` is."""
    if isinstance(x, Constant):
        return like.constant(coding.encode(x.values), "i8")
    return x.encode(coding)


def widen(x: Real, like: Laid | None = None) -> Wide:
    """A constant needs `like`, a tensor of at least its rank."""
    if isinstance(x, Coded):
        return x.linear() or wide.look_up(x.codes, x.table)
    if isinstance(x, Wide):
        return x
    if like is None:
        raise DeclinedError("its operand is a constant")
    return Wide.of(like.constant(np.zeros(x.shape), "i32"), 0, 0, 0).shifted(x.values)


def narrow(x: Real) -> Wide:
    """As a convolution or a product of matrices takes it: int8 codes with a zero point."""
    line = x.linear() if isinstance(x, Coded) else None
    if line is None or line.offset.any():
        raise DeclinedError("an operand is not quantized")
    return line


def storage(x: Coded | Wide) -> Laid:
    return x.codes if isinstance(x, Coded) else x.ints
