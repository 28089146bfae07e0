"""Functions of fixed-point numbers, which have too many values for one table."""

from collections.abc import Callable

import numpy as np

from torch_mlir_static.backends.tosa.quantized import integers
from torch_mlir_static.backends.tosa.quantized.integers import CODES
from torch_mlir_static.backends.tosa.quantized.layout import Laid, combine
from torch_mlir_static.backends.tosa.quantized.wide import Wide, look_up
from torch_mlir_static.rewrite import DeclinedError
from torch_mlir_static.support.arrays import Array

Function = Callable[[Array], Array]

_PARTS = 2**12
"""Into how many the distance between two entries of a table is divided."""
_MAX_SPAN = 2**16
"""The largest ratio of two results that leaves the smaller one 8 bits."""
_EXP_TAIL = 16
"""This far below its largest argument, an exponential rounds to 0."""


def interpolate(x: Wide, function: Function, low: float, high: float) -> Wide:
    """A smooth `function` that is flat outside these limits, by its tangents at 256 points."""
    cell = (high - low) / (CODES.size - 1)
    points = low + cell * np.arange(CODES.size)
    x = x.clipped(low, high).shifted(-low).at(cell / _PARTS)
    x.require(cell / 8)
    position = x.ints
    nearest = integers.rescale(position, 1 / _PARTS, "i8", new_zero=-128)
    rest = integers.add(position, integers.rescale(nearest, _PARTS, "i32", -128), "sub")
    rises = function(points + cell / 2) - function(points - cell / 2)
    tangent = look_up(nearest, rises, 1).multiply(Wide.of(rest, -_PARTS, _PARTS, 1 / _PARTS))
    values = function(points)
    return look_up(nearest, values).add(tangent).within(values.min(), values.max())


def exp(x: Wide) -> Wide:
    high = x.interval[1]
    if high > 1:
        raise DeclinedError("its operand is not quantized, and may be large")
    return interpolate(x, np.exp, high - _EXP_TAIL, high)


def power(x: Wide, exponent: float) -> Wide:
    """(m * 2**e) ** p is m ** p * (2**e) ** p."""
    if exponent == 2:
        return x.multiply(x)
    if abs(exponent) > 1 or (exponent == -1 and x.interval[0] <= 0):
        raise DeclinedError("its operand is not quantized, and may be large or zero")
    mantissa, place, powers = _split(x)
    factors = powers**exponent
    if exponent < 0 and factors.max() > _MAX_SPAN * factors.min():
        raise DeclinedError("its operand is not quantized, and may be near zero")
    result = interpolate(mantissa, lambda m: m**exponent, 1, 2)
    return result.multiply(look_up(place, factors))


def log(x: Wide) -> Wide:
    if x.interval[0] <= 0:
        raise DeclinedError("its operand is not quantized, and may be zero")
    mantissa, place, powers = _split(x)
    return interpolate(mantissa, np.log, 1, 2).add(look_up(place, np.log(powers)))


def _split(x: Wide) -> tuple[Wide, Laid, Array]:
    """A positive `x` as a mantissa between 1 and 2, a code, and the factor for each code."""
    x = x.plain()
    ints = combine("maximum", x.ints, x.ints.constant(max(x.least, 1)))
    zeros = ints.holding(ints.value.unary("clz"))
    amount = integers.add(zeros, zeros.constant(2), "sub")
    top = combine("logical_left_shift", ints, amount.holding(amount.value & 31))
    mantissa = Wide.of(integers.multiply(top, top.constant(1), 3), 2**26, 2**27, 2**-26)
    low, high = (max(end, 1).bit_length() - 1 for end in (x.least, x.most))
    places = (31 - CODES).clip(low, high)
    return mantissa, integers.rescale(zeros, 1, "i8"), x.unit * 2.0**places
