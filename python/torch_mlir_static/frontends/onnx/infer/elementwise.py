"""ONNX's arithmetic, on arrays and on single integers of which some are symbolic."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer.facts import Array
from torch_mlir_static.frontends.onnx.infer.sizes import (
    Size,
    Symbolic,
    at_least,
    bounded,
    differ,
    exact_quotient,
    unknown_number,
    unknown_size,
)
from torch_mlir_static.rewrite import DeclinedError


def fitting(number: Size) -> Size:
    return unknown_number() if isinstance(number, int) and abs(number) >= 2**63 else bounded(number)


def _check_divisor(dividend: Array, divisor: Array) -> None:
    if divisor.dtype.kind in "iu":
        overflows = (dividend == np.iinfo(dividend.dtype).min) & (divisor.astype(np.int64) == -1)
        if not divisor.all() or overflows.any():
            raise DeclinedError("the division has no result")


def fmod(dividend: Array, divisor: Array) -> Any:
    _check_divisor(dividend, divisor)
    return np.fmod(dividend, divisor)


def _mod(dividend: Array, divisor: Array) -> Any:
    _check_divisor(dividend, divisor)
    return np.mod(dividend, divisor)


def _divide(dividend: Array, divisor: Array) -> Any:
    """Integers are rounded toward zero."""
    if divisor.dtype.kind not in "iu":
        return dividend / divisor
    return (dividend - fmod(dividend, divisor)) // divisor


def _divide_sizes(dividend: Size, divisor: Size) -> Size:
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        quotient = abs(dividend) // abs(divisor)
        return quotient if (dividend < 0) == (divisor < 0) else -quotient
    exact = exact_quotient(dividend, divisor)
    if exact is not None:
        return exact
    return unknown_size() if at_least(dividend, 0) and at_least(divisor, 0) else unknown_number()


def _mod_sizes(dividend: Size, divisor: Size) -> Size:
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        return dividend % divisor
    if exact_quotient(dividend, divisor) is not None:
        return 0
    return unknown_size() if at_least(divisor, 0) else unknown_number()


def _decided(holds: bool, fails: bool) -> Size:
    return holds if holds or fails else unknown_number()


def _at_least(left: Size, right: Size) -> Size:
    return _decided(at_least(left, right), at_least(right, left + 1))


def _choose(condition: Size, if_true: Size, if_false: Size) -> Size:
    if not isinstance(condition, Symbolic):
        return if_true if condition else if_false
    if if_true == if_false:
        return if_true
    return unknown_size() if at_least(if_true, 0) and at_least(if_false, 0) else unknown_number()


def _ordered(a: Size, b: Size) -> tuple[Size, Size]:
    """The smaller and the larger."""
    if at_least(a, b) or at_least(b, a):
        return (b, a) if at_least(a, b) else (a, b)
    return _choose(unknown_number(), a, b), _choose(unknown_number(), a, b)


def _minimum(*sizes: Size) -> Size:
    return reduce(lambda a, b: _ordered(a, b)[0], sizes)


def _maximum(*sizes: Size) -> Size:
    return reduce(lambda a, b: _ordered(a, b)[1], sizes)


ELEMENTWISE: dict[str, tuple[Callable[..., Any], Callable[..., Size] | None]] = {
    # The operator: on arrays, and on single elements of which some may be symbolic.
    "Abs": (np.abs, lambda a: _maximum(a, -a)),
    "Add": (np.add, operator.add),
    "And": (np.logical_and, None),
    "Ceil": (np.ceil, None),
    "Div": (_divide, _divide_sizes),
    "Equal": (np.equal, lambda a, b: _decided(a == b, differ(a, b))),
    "Floor": (np.floor, None),
    "Greater": (np.greater, lambda a, b: _at_least(a, b + 1)),
    "GreaterOrEqual": (np.greater_equal, _at_least),
    "Less": (np.less, lambda a, b: _at_least(b, a + 1)),
    "LessOrEqual": (np.less_equal, lambda a, b: _at_least(b, a)),
    "Max": (lambda *arrays: reduce(np.maximum, arrays), _maximum),
    "Min": (lambda *arrays: reduce(np.minimum, arrays), _minimum),
    "Mod": (_mod, _mod_sizes),
    "Mul": (np.multiply, operator.mul),
    "Neg": (np.negative, operator.neg),
    "Not": (np.logical_not, None),
    "Or": (np.logical_or, None),
    "Sqrt": (np.sqrt, None),
    "Sub": (np.subtract, operator.sub),
    "Where": (np.where, _choose),
}
