"""Fixed-point numbers: what a tensor is between a sum or product and the next quantize.

Each knows bounds on its integers, by which the arithmetic keeps all the bits that cannot overflow.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from torch_mlir_static.backends.tosa.quantized import integers
from torch_mlir_static.backends.tosa.quantized.integers import compact
from torch_mlir_static.backends.tosa.quantized.layout import Laid, aligned, combine
from torch_mlir_static.rewrite import DeclinedError
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import Coding

ROOM = 2**28
"""The largest magnitude that a result gets. `tosa.rescale` is undefined from 2**29 on."""

_SATURATING = 256
"""With this ratio, each integer but 0 gives the least or the largest code."""


@dataclass(frozen=True, eq=False)
class Wide:
    """`(ints - zero) * scale + offset`. The last two broadcast to the shape of the first."""

    ints: Laid
    """In i32; or in i8, which alone may have a `zero`."""
    least: int
    most: int
    """Bounds on `ints - zero`."""
    scale: Array
    offset: Array = field(default_factory=lambda: np.zeros(()))
    zero: int = 0
    grain: float = 0.0
    """The coarsest rounding that it has been through, which a finer scale does not undo."""
    with_bias: Callable[[Array], Wide | None] | None = None
    """The same convolution with a constant added to its bias, if that can hold it."""

    @staticmethod
    def of(ints: Laid, least: float, most: float, unit: float, grain: float = 0.0) -> Wide:
        scale = np.asarray(unit, np.float64)
        return Wide(ints, math.floor(least), math.ceil(most), scale, grain=grain)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.ints.shape

    @property
    def bound(self) -> int:
        return max(abs(self.least), abs(self.most), 1)

    @property
    def interval(self) -> tuple[float, float]:
        ends = [end * self.scale + self.offset for end in (self.least, self.most)]
        return float(np.min(ends)), float(np.max(ends))

    @property
    def reach(self) -> float:
        """A bound on the magnitude of the number, and of both of its terms."""
        return float(np.max(abs(self.scale) * self.bound + abs(self.offset))) or 1.0

    @property
    def unit(self) -> float:
        """The scale of a `plain` one."""
        return float(self.scale.item())

    def moved(self, move: Callable[[Any], Any]) -> Wide:
        """`move` rearranges a `Laid` or an array."""

        def follow(array: Array) -> Array:
            if array.size == 1:
                return array.reshape(())
            return compact(move(np.broadcast_to(array, self.shape)))

        scale, offset = follow(self.scale), follow(self.offset)
        return replace(self, ints=move(self.ints), scale=scale, offset=offset, with_bias=None)

    def scaled(self, factor: ArrayLike) -> Wide:
        factor = _finite(factor)
        if (factor == 1).all():
            return self
        scale, offset = compact(self.scale * factor), compact(self.offset * factor)
        grain = self.grain * float(abs(factor).max())
        return replace(self, scale=scale, offset=offset, grain=grain, with_bias=None)

    def shifted(self, amount: ArrayLike) -> Wide:
        amount = _finite(amount)
        biased = self.with_bias(amount) if self.with_bias else None
        return biased or replace(self, offset=compact(self.offset + amount), with_bias=None)

    def at(self, unit: float) -> Wide:
        """In i32, as multiples of `unit`, which is at least `reach / ROOM`."""
        ratio, ints = self.scale / unit, self.ints
        if not integers.can_rescale(ints, ratio):
            shift = min(30 - math.frexp(abs(ratio).max())[1], integers.MAX_SHIFT)
            factors = ints.constant(np.rint(ratio * 2.0**shift), "i32")
            ints = integers.multiply(self._centred(), factors, shift)
        elif ints.dtype == "i8" or (ratio != 1).any():
            ints = integers.rescale(ints, ratio, "i32", self.zero)
        if self.offset.any():
            ints = integers.add(ints, ints.constant(np.rint(self.offset / unit)))
        low, high = self.interval
        return Wide.of(ints, low / unit, high / unit, unit, max(self.grain, unit))

    def _centred(self) -> Laid:
        is_narrow = self.ints.dtype == "i8"
        return integers.rescale(self.ints, 1, "i32", self.zero) if is_narrow else self.ints

    def plain(self, room: int = ROOM) -> Wide:
        """In i32 and within `room`, with one positive scale and no offset."""
        is_uniform = self.scale.size == 1 and self.unit > 0 and not self.offset.any()
        if is_uniform and self.bound <= room:
            return Wide.of(self._centred(), self.least, self.most, self.unit, self.grain)
        return self.at(self.reach / room)

    def within(self, low: float = -math.inf, high: float = math.inf) -> Wide:
        """The same numbers, of which the caller knows these bounds."""
        x = self.plain()
        least, most = np.clip([x.least, x.most], low / x.unit, high / x.unit)
        return Wide.of(x.ints, least, most, x.unit, x.grain)

    def clipped(self, low: float = -math.inf, high: float = math.inf) -> Wide:
        least, most = self.interval
        limits = [("maximum", low)] * (low > least) + [("minimum", high)] * (high < most)
        if not limits:
            return self
        unit = max(self.reach, *(abs(limit) for _, limit in limits)) / ROOM
        ints = self.at(unit).ints
        for name, limit in limits:
            ints = combine(name, ints, ints.constant(round(limit / unit)))
        least, most = np.clip([least, most], low, high) / unit
        return Wide.of(ints, least, most, unit, max(self.grain, unit))

    def add(self, other: Wide) -> Wide:
        name = "sub" if (other.scale < 0).all() else "add"
        unit = (self.reach + other.reach) / ROOM
        x, y = (term.at(unit) for term in _aligned(self, other.scaled(-1 if name == "sub" else 1)))
        least, most = (-y.most, -y.least) if name == "sub" else (y.least, y.most)
        ints = integers.add(x.ints, y.ints, name)
        return Wide.of(ints, x.least + least, x.most + most, unit, max(x.grain, y.grain))

    def multiply(self, other: Wide) -> Wide:
        x, y = (factor.plain() for factor in _aligned(self, other))
        shift = (x.bound * y.bound // ROOM).bit_length()
        ends = [a * b / 2**shift for a in (x.least, x.most) for b in (y.least, y.most)]
        least = max(min(ends), 0) if other is self else min(ends)
        ints = integers.multiply(x.ints, y.ints, shift)
        unit = x.unit * y.unit * 2**shift
        grain = max(x.grain * y.reach, y.grain * x.reach, unit * bool(shift))
        return Wide.of(ints, least, max(ends), unit, grain)

    def sum(self, dims: Sequence[int]) -> Wide:
        """The dims stay, with size 1."""
        x = self
        for dim in sorted(dims, key=self.ints.axis, reverse=True):
            if (count := x.shape[dim]) > 1:
                x = x.plain(ROOM // count)
                ints = x.ints.along("reduce_sum", dim, 1)
                x = Wide.of(
                    ints, x.least * count, x.most * count, x.unit, x.grain * math.sqrt(count)
                )
        return x

    def require(self, step: float) -> None:
        """Decline unless it is precise enough to be rounded to this step."""
        if self.grain > step:
            raise DeclinedError("32 bits cannot hold both the range and the steps of its operand")

    def in_floats(self) -> Laid:
        ints = self._centred()
        reals = ints.holding(ints.value.to("f32"))
        reals = integers.multiply(reals, reals.constant(self.scale))
        return combine("add", reals, reals.constant(self.offset)) if self.offset.any() else reals

    def encode(self, coding: Coding) -> Laid:
        """The int8 codes. An offset of whole steps only moves the zero point."""
        moved = coding.zero_point + self.offset / coding.scale
        zero = int(np.rint(moved.flat[0]).clip(-128, 127))
        is_direct = integers.can_rescale(self.ints, self.scale) and abs(moved - zero).max() < 1e-3
        x, zero = (self, zero) if is_direct else (self.plain(), coding.zero_point)
        x.require(coding.scale)
        ratio = np.minimum(x.scale / coding.scale, _SATURATING)
        codes = integers.rescale(x.ints, ratio, "i8", x.zero, zero)
        return integers.clamp(codes, coding.low, coding.high)


def alike(parts: Sequence[Wide]) -> tuple[list[Laid], Callable[[Laid], Wide]]:
    """`parts` in one unit, and what makes a number of any choice among their integers."""
    unit = max(part.reach for part in parts) / ROOM
    same = [part.at(unit) for part in _aligned(*parts)]
    least, most = min(x.least for x in same), max(x.most for x in same)
    grain = max(x.grain for x in same)
    return [x.ints for x in same], lambda ints: Wide.of(ints, least, most, unit, grain)


def look_up(codes: Laid, table: Array, size: int = 3) -> Wide:
    """`table[codes]` in `size` bytes, with a `tosa.table` for each: TOSA's base has no wider one.

    A pole becomes the largest finite value, and what is undefined becomes 0.
    """
    largest = float(abs(table[np.isfinite(table)]).max(initial=0)) or 1.0
    unit = largest / 2 ** (8 * size - 2)
    ints = np.rint(np.nan_to_num(table.astype(np.float64)).clip(-largest, largest) / unit)
    top = integers.look_up(codes, ints // 256 ** (size - 1))
    total = integers.rescale(top, 256 ** (size - 1), "i32")
    for place in range(size - 1):
        if (byte := ints // 256**place % 256).any():
            part = integers.rescale(integers.look_up(codes, byte - 128), 256**place, "i32", -128)
            total = integers.add(total, part)
    return Wide.of(total, ints.min(), ints.max(), unit)


def _aligned(*parts: Wide) -> list[Wide]:
    """Stored alike, so that a transpose comes while the integers are still narrow."""
    order, values = aligned(*(part.ints for part in parts))
    return [replace(part, ints=Laid(x, order)) for part, x in zip(parts, values, strict=True)]


def _finite(data: ArrayLike) -> Array:
    array = compact(data).astype(np.float64)
    if not np.isfinite(array).all():
        raise DeclinedError("a constant is not finite")
    return array
