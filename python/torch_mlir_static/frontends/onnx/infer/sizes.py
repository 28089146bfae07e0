"""Integers that are not known yet, as polynomials, so that `(batch * 6) / batch` is still 6."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Symbol(NamedTuple):
    number: int
    least: int
    """Negative for an unknown of either sign."""


Product = tuple[Symbol, ...]
"""Symbols that are multiplied."""

_MAX_TERMS = 16
_MAX_DEGREE = 8
_symbols = itertools.count(1)


@dataclass(frozen=True)
class Symbolic:
    terms: tuple[tuple[Product, int], ...]
    """Each product with its factor, sorted."""

    def __add__(self, other: Size) -> Size:
        total = Counter(_terms(self))
        total.update(_terms(other))
        return _from_terms(total)

    def __mul__(self, other: Size) -> Size:
        total: Counter[Product] = Counter()
        for (left, a), (right, b) in itertools.product(self.terms, _terms(other).items()):
            total[tuple(sorted(left + right))] += a * b
        return _from_terms(total)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __repr__(self) -> str:
        return "?"


Size = int | Symbolic


def unknown_size(least: int = 0) -> Symbolic:
    """A new unknown that is at least `least`."""
    return Symbolic((((Symbol(next(_symbols), least),), 1),))


def unknown_number() -> Symbolic:
    """A new unknown of either sign."""
    return unknown_size(-1)


def at_least(left: Size, right: Size) -> bool:
    """Whether `left >= right` whatever the unknowns are."""
    lowest = 0
    for term, factor in _terms(left - right).items():
        if any(factor < 0 or symbol.least < 0 for symbol in term):
            return False
        lowest += factor * math.prod(symbol.least for symbol in term)
    return lowest >= 0


def differ(left: Size, right: Size) -> bool:
    """Whether `left != right` whatever the unknowns are."""
    return at_least(left, right + 1) or at_least(right, left + 1)


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """`dividend / divisor`, if that never leaves a remainder."""
    if divisor == 0:
        return None
    if dividend == divisor:
        return 1
    (symbols, by), *others = _terms(divisor).items()
    quotient = {}
    for term, factor in _terms(dividend).items():
        if others or factor % by or Counter(symbols) - Counter(term):
            return None
        quotient[tuple(sorted((Counter(term) - Counter(symbols)).elements()))] = factor // by
    return _from_terms(quotient)


def _terms(size: Size) -> dict[Product, int]:
    return dict(size.terms) if isinstance(size, Symbolic) else {(): size}


def _from_terms(terms: Mapping[Product, int]) -> Size:
    kept = sorted((term, factor) for term, factor in terms.items() if factor)
    if all(not term for term, _ in kept):
        return terms.get((), 0)
    if len(kept) > _MAX_TERMS or any(len(term) > _MAX_DEGREE for term, _ in kept):
        return unknown_number()
    return Symbolic(tuple(kept))
