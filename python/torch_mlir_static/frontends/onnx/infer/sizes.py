"""Integers that are not known yet, so that `(batch * 6) / batch` is still 6.

They are the polynomials of the padding pass, over unknowns that have no bound of their own.
"""

from collections.abc import Iterable
from functools import reduce
from typing import TypeAlias

from torch_mlir_static.passes.pad import sizes as polynomials

Symbol: TypeAlias = polynomials.Atom
Symbolic: TypeAlias = polynomials.Size
Size: TypeAlias = polynomials.Dim

_LIMIT = 2**63
_MAX_TERMS = 16
_MAX_DEGREE = 8


def unknown_size(least: int = 0) -> Size:
    """A new unknown that is at least `least`."""
    return polynomials.symbol("", least, _LIMIT)


def unknown_number() -> Size:
    """A new unknown of either sign."""
    return unknown_size(-_LIMIT)


def at_least(left: Size, right: Size) -> bool:
    """Whether `left >= right` whatever the unknowns are."""
    return polynomials.least(left - right) >= 0


def differ(left: Size, right: Size) -> bool:
    """Whether `left != right` whatever the unknowns are."""
    return at_least(left, right + 1) or at_least(right, left + 1)


def bounded(size: Size) -> Size:
    """`size`, or a new unknown once it is too long to follow."""
    terms = polynomials.terms(size)
    if len(terms) <= _MAX_TERMS and all(len(term) <= _MAX_DEGREE for term, _ in terms):
        return size
    return unknown_size() if at_least(size, 0) else unknown_number()


def product(sizes: Iterable[Size]) -> Size:
    return reduce(lambda a, b: bounded(a * b), [1, *sizes])


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """`dividend / divisor`, if that never leaves a remainder."""
    if divisor == 0:
        return None
    quotient = -dividend // -divisor if at_least(0, divisor) else dividend // divisor
    return quotient if quotient * divisor == dividend else None
