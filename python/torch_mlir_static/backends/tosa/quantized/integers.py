"""TOSA's integer ops, on tensors that keep their layout."""

import numpy as np
from numpy.typing import ArrayLike

from torch_mlir_static.backends.tosa import overflow
from torch_mlir_static.backends.tosa.quantized.layout import Laid, combine
from torch_mlir_static.support.arrays import Array

CODES = np.arange(-128, 128)
"""Every int8 value, in the order of a table."""

MAX_SHIFT = 62


def compact(data: ArrayLike) -> Array:
    """`data` with size 1 in each dim along which it does not vary."""
    array = np.asarray(data)
    array = np.asarray(array[tuple(slice(None if stride else 1) for stride in array.strides)])
    for axis, size in enumerate(array.shape):
        if size > 1 and (array == (first := array.take([0], axis))).all():
            array = first
    return array


def varying_dims(array: Array, rank: int) -> list[int]:
    """The dims of a tensor of this rank along which a compact `array` varies."""
    return [dim for dim, size in enumerate(array.shape, rank - array.ndim) if size > 1]


def can_rescale(x: Laid, ratio: Array) -> bool:
    return len(varying_dims(ratio, x.ndim)) <= 1 and bool((ratio >= 0).all())


def rescale(x: Laid, ratio: ArrayLike, dtype: str, zero: int = 0, new_zero: int = 0) -> Laid:
    """`round((x - zero) * ratio) + new_zero`, saturated. `ratio` may vary along one dim."""
    ratios = np.asarray(ratio, np.float64)
    channel = varying_dims(ratios, x.ndim)
    order = (*(dim for dim in x.order if dim not in channel), *channel)
    shifts = np.minimum(31 - np.frexp(ratios.ravel())[1], MAX_SHIFT)
    multipliers = np.minimum(np.rint(np.ldexp(ratios.ravel(), shifts)), 2**31 - 1)
    value = x.stored(order)
    operands = (
        value.constant(multipliers, "i32", [ratios.size]),
        value.constant(shifts, "i8", [ratios.size]),
        value.constant(zero, shape=[1]),
        value.constant(new_zero, dtype, [1]),
    )
    attributes = {
        "scale32": "true",
        "rounding_mode": "#tosa.rounding_mode<SINGLE_ROUND>",
        "per_channel": "true" if channel else "false",
        "input_unsigned": "false",
        "output_unsigned": "false",
    }
    return Laid(value.emit("rescale", value, *operands, dtype=dtype, attributes=attributes), order)


def clamp(x: Laid, low: int, high: int) -> Laid:
    """Of int8 codes."""
    if (low, high) == (-128, 127):
        return x
    limits = {"min_val": f"{low} : i8", "max_val": f"{high} : i8"}
    return x.holding(x.value.emit("clamp", x.value, attributes=limits))


def look_up(x: Laid, table: Array) -> Laid:
    """`table[x]` for int8 codes: by no op or by a clamp, where that gives the same."""
    low, high = int(table.min()), int(table.max())
    if (table == CODES.clip(low, high)).all():
        return clamp(x, low, high)
    return x.holding(x.value.emit("table", x.value, x.value.constant(table, shape=[CODES.size])))


def add(x: Laid, y: Laid, name: str = "add") -> Laid:
    """A sum, or with `name` a difference, that the caller knows to fit in 32 bits."""
    return combine(name, x, y, attributes={overflow.FITS: "unit"})


def multiply(x: Laid, y: Laid, shift: int = 0) -> Laid:
    """`round(x * y / 2**shift)`, of which only the result need fit in 32 bits."""
    return combine("mul", x, y, extra=[x.value.constant(shift, "i8", [1])])
