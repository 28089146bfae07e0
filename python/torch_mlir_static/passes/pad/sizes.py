"""Integers that are known only at run time, as polynomials with a range.

A `Dim` that can take one value alone is always a plain `int`. A truth is a `Dim` that is 0 or 1.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NoReturn, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.rewrite import RefusedError

MAX_GRID = 1 << 20
"""Up to this many combinations of its symbols' values, an expression is evaluated for them all."""


@dataclass(frozen=True, eq=False)
class Atom:
    """A symbol, which has no operands, or a function of `Dim`s that no polynomial expresses."""

    op: str
    least: int
    most: int
    operands: tuple[Dim, ...] = ()
    table: NDArray[Any] | None = None
    """For the op `table`: the value for each value of the operand."""
    serial: int = field(default_factory=itertools.count().__next__)


Term: TypeAlias = tuple[Atom, ...]
Grid: TypeAlias = dict[Atom, Any]


@dataclass(frozen=True)
class Size:
    """`==` compares the forms. A rule that takes it for a plain number refuses its op."""

    terms: tuple[tuple[Term, int], ...]
    """Each product of atoms with its factor."""
    least: int = field(compare=False)
    most: int = field(compare=False)
    symbols: frozenset[Atom] = field(compare=False)

    def __add__(self, other: Dim) -> Dim:
        return _polynomial([*self.terms, *terms(other)])

    def __mul__(self, other: Dim) -> Dim:
        return _polynomial((a + b, m * n) for a, m in self.terms for b, n in terms(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return _polynomial([*self.terms, *((term, -n) for term, n in terms(other))])

    def __rsub__(self, other: int) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _quotient(self, other)

    def __rfloordiv__(self, other: int) -> Dim:
        return _quotient(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - self // other * other

    def __rmod__(self, other: int) -> Dim:
        return other - other // self * self

    def __repr__(self) -> str:
        return "?"

    def __index__(self, *_: Any) -> NoReturn:
        raise RefusedError("a number that it needs at compile time varies")

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __index__


Dim: TypeAlias = int | Size

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "floordiv": lambda a, b: a // np.where(b == 0, 1, b),
    "nonnegative": lambda a: (a >= 0) * 1,
    "zero": lambda a: (a == 0) * 1,
    "select": np.where,
}
_atoms: WeakValueDictionary[tuple[Any, ...], Atom] = WeakValueDictionary()


def symbol(name: str, low: int, high: int) -> Dim:
    atom = Atom(name, low, high)
    return low if low == high else Size((((atom,), 1),), low, high, frozenset([atom]))


def least(dim: Dim) -> int:
    return dim.least if isinstance(dim, Size) else dim


def most(dim: Dim) -> int:
    return dim.most if isinstance(dim, Size) else dim


def terms(dim: Dim) -> tuple[tuple[Term, int], ...]:
    return dim.terms if isinstance(dim, Size) else (((), dim),)


def symbols(*dims: Dim) -> frozenset[Atom]:
    return frozenset().union(*(dim.symbols for dim in dims if isinstance(dim, Size)))


def product(dims: Iterable[Dim]) -> Dim:
    total: Dim = reduce(operator.mul, dims, 1)
    return total


def same(a: Dim, b: Dim) -> bool:
    """Whether the two are equal at every size."""
    return a == b or a - b == 0


def minimum(a: Dim, b: Dim) -> Dim:
    if most(gap := a - b) <= 0 or least(gap) >= 0:
        return a if most(gap) <= 0 else b
    return _apply("min", min(least(a), least(b)), min(most(a), most(b)), a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    if most(gap := a - b) <= 0 or least(gap) >= 0:
        return b if most(gap) <= 0 else a
    return _apply("max", max(least(a), least(b)), max(most(a), most(b)), a, b)


def at_least(a: Dim, b: Dim) -> Dim:
    if least(gap := a - b) >= 0 or most(gap) < 0:
        return int(least(gap) >= 0)
    return _apply("nonnegative", 0, 1, gap)


def equal(a: Dim, b: Dim) -> Dim:
    if least(gap := a - b) > 0 or most(gap) < 0 or gap == 0:
        return int(gap == 0)
    return _apply("zero", 0, 1, gap)


COMPARISONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "eq": equal,
    "ne": lambda a, b: 1 - equal(a, b),
    "ge": at_least,
    "gt": lambda a, b: at_least(a, b + 1),
    "le": lambda a, b: at_least(b, a),
    "lt": lambda a, b: at_least(b, a + 1),
}


def either(a: Dim, b: Dim) -> Dim:
    return maximum(a, b)


def both(a: Dim, b: Dim) -> Dim:
    return minimum(a, b)


def select(truth: Dim, a: Dim, b: Dim) -> Dim:
    if isinstance(truth, int) or same(a, b):
        return b if truth == 0 else a
    return _apply("select", min(least(a), least(b)), max(most(a), most(b)), truth, a, b)


def ceil_div(a: Dim, b: Dim) -> Dim:
    return (a + b - 1) // b if least(b) > 0 else -(-a // b)


def offset(atom: Atom) -> Dim:
    """How far `atom` is above its least value."""
    return _polynomial([((atom,), 1), ((), -atom.least)])


def tabulated(argument: Atom, values: NDArray[Any]) -> Dim:
    """The function that has `values` for the values of the symbol `argument`, from its least."""
    place, steps = offset(argument), np.arange(values.size)
    for divisor in range(1, 17):
        slope = round(int(values[-1] - values[0]) * divisor / (values.size - 1))
        rests = values * divisor - steps * slope
        if rests.max() - rests.min() < divisor:
            return (place * slope + int(rests.max())) // divisor
    atom = Atom("table", int(values.min()), int(values.max()), (place,), values)
    return _polynomial([((_atoms.setdefault((place, values.tobytes()), atom),), 1)])


def grid(over: Iterable[Atom]) -> Grid | None:
    """Every value of each symbol, each on an axis of its own, unless that is too many."""
    atoms = sorted(over, key=lambda atom: atom.serial)
    if math.prod(atom.most - atom.least + 1 for atom in atoms) > MAX_GRID:
        return None
    axes = np.ix_(*(np.arange(atom.least, atom.most + 1) for atom in atoms))
    return dict(zip(atoms, axes, strict=True))


def evaluate(dim: Dim, known: Grid) -> Any:
    """`dim` for these values of its symbols. `known` gains the atoms on the way."""
    for atom in (atom for term, _ in terms(dim) for atom in term if atom not in known):
        operands = [evaluate(operand, known) for operand in atom.operands]
        function = _FUNCTIONS[atom.op] if atom.table is None else atom.table.__getitem__
        known[atom] = function(*operands)
    return sum(factor * math.prod(known[atom] for atom in term) for term, factor in terms(dim))


def _apply(op: str, low: int, high: int, *operands: Dim) -> Dim:
    """The atom `op(*operands)`, which lies between `low` and `high`."""
    key = (op, frozenset(operands) if op in ("min", "max") else operands)
    if (atom := _atoms.get(key)) is None:
        is_small = all(max(-least(item), most(item)) < 1 << 62 for item in operands)
        if is_small and len(over := symbols(*operands)) == 1 and (known := grid(over)):
            values = _FUNCTIONS[op](*(evaluate(operand, known) for operand in operands))
            low, high = int(values.min()), int(values.max())
        atom = _atoms[key] = Atom(op, low, high, operands)
    return low if low == high else _polynomial([((atom,), 1)])


def _quotient(a: Dim, b: Dim) -> Dim:
    """Rounds down. What a division by zero gives is left open."""
    if most(b) < 0:
        return -a // -b
    if len(terms(b)) == 1:
        whole, rest = _divide_terms(a, *terms(b)[0])
        if isinstance(b, int) or rest == 0:
            return whole + _apply(
                "floordiv", least(rest) // most(b), most(rest) // most(b), rest, b
            )
    if (ratio := terms(a)[-1][1] // terms(b)[-1][1]) * b == a:
        return ratio
    divisors = {least(b), most(b), -1, 1}
    ends = [n // d for n in (least(a), most(a)) for d in divisors if d and least(b) <= d <= most(b)]
    return _apply("floordiv", min(ends), max(ends), a, b)


def _divide_terms(a: Dim, atoms: Term, divisor: int) -> tuple[Dim, Dim]:
    """The quotient of the terms of `a` that a product divides, and the sum of the others."""
    whole, rest = [], []
    for term, factor in terms(a):
        if not term and not atoms:
            whole.append((term, factor // divisor))
            rest.append((term, factor % divisor))
        elif factor % divisor == 0 and Counter(atoms) <= Counter(term):
            whole.append((tuple((Counter(term) - Counter(atoms)).elements()), factor // divisor))
        else:
            rest.append((term, factor))
    return _polynomial(whole), _polynomial(rest)


def _polynomial(parts: Iterable[tuple[Term, int]]) -> Dim:
    factors: Counter[Term] = Counter()
    for term, factor in parts:
        factors[tuple(sorted(term, key=lambda atom: atom.serial))] += factor
    constant = int(factors.pop((), 0))
    varying = sorted(
        (item for item in factors.items() if item[1]), key=lambda item: [a.serial for a in item[0]]
    )
    if not varying:
        return constant
    atoms = {atom for term, _ in varying for atom in term}
    sources = [symbols(*atom.operands) or {atom} for atom in atoms]
    over = frozenset().union(*sources)
    low, high = map(sum, zip(*(_range(*item) for item in varying), strict=True))
    # Terms of both signs that share a symbol cancel in part, which their ranges do not show.
    cancels = len({n > 0 for _, n in varying}) > 1 and sum(map(len, sources)) > len(over)
    if cancels and max(-low, high) < 1 << 62 and (known := grid(over)):
        values = evaluate(Size(tuple(varying), low, high, over), known)
        low, high = int(values.min()), int(values.max())
    if low == high:
        return low + constant
    ordered = [((), constant), *varying] if constant else varying
    return Size(tuple(ordered), low + constant, high + constant, over)


def _range(term: Term, factor: int) -> tuple[int, int]:
    ends = [factor]
    for atom in term:
        ends = [end * n for end in (min(ends), max(ends)) for n in (atom.least, atom.most)]
    return min(ends), max(ends)
