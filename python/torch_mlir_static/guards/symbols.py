"""From sizes written in symbols, such as `[s0, 2 * s0]`, to conditions on the sizes themselves."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from torch_mlir_static.guards.evaluation import evaluate
from torch_mlir_static.guards.expressions import Expr, Op, make, substitute

Range = tuple[int | None, int | None]
"""The least and the greatest value; None where there is no bound."""

_SYMBOL = Op("{0}", "{0}", labels=1)


def symbol(key: Hashable) -> Expr:
    return Expr(_SYMBOL, (key,))


def symbols_in(tree: Any) -> set[Any]:
    parts = tree.walk() if isinstance(tree, Expr) else ()
    return {part.operands[0] for part in parts if part.op is _SYMBOL}


def resolve(tree: Any, meanings: Mapping[Any, Any]) -> Any:
    """`tree` with each symbol that has a meaning replaced by it."""
    return substitute(tree, lambda e: meanings.get(e.operands[0]) if e.op is _SYMBOL else None)


class Symbols:
    """Defines each symbol by the first size that tells its value."""

    def __init__(self, ranges: Mapping[Any, Range]) -> None:
        self.definitions: dict[Any, Any] = {}
        self._ranges = ranges

    def bind(self, sizes: Iterable[tuple[Any, Any]]) -> list[Expr]:
        """The ranges, divisibilities and equalities that follow if each size equals its formula.

        A formula with symbols that no size defines gives no condition.
        """
        conditions: list[Expr] = []
        # Bare symbols go first, so that `[2 * s0, s0]` reads as an equality, not as a division.
        pending = sorted(sizes, key=lambda pair: getattr(pair[1], "op", None) is not _SYMBOL)
        while ready := next((pair for pair in pending if self._can_bind(pair[1])), None):
            pending = [pair for pair in pending if pair is not ready]
            conditions += self._bind(*ready)
        return conditions

    def _can_bind(self, formula: Any) -> bool:
        new = symbols_in(formula) - self.definitions.keys()
        return not new or (len(new) == 1 and _slope(formula, *new) is not None)

    def _bind(self, size: Any, formula: Any) -> list[Expr]:
        new = symbols_in(formula) - self.definitions.keys()
        if not new:
            return [make("==", size, resolve(formula, self.definitions))]
        (key,) = new
        slope = _slope(formula, key)
        offset = resolve(formula, {**self.definitions, key: 0})
        if symbols_in(formula) == new:
            offset = evaluate(offset)
        value = size if offset == 0 else make("-", size, offset)
        conditions = []
        if slope != 1:
            conditions.append(make("==", make("%", value, slope), 0))
            value = make("//", value, slope)
        self.definitions[key] = value
        for relation, bound in zip((">=", "<="), self._ranges.get(key, ()), strict=False):
            if bound is not None:
                conditions.append(make(relation, value, bound))
        return conditions


def _slope(formula: Any, key: Any) -> int | None:
    """How much `formula` grows with the symbol `key`, if that is a constant other than 0."""

    def slope(tree: Any) -> Any:
        if key not in symbols_in(tree):
            return 0
        if tree.op is _SYMBOL:
            return 1
        slopes = [slope(operand) for operand in tree.operands]
        if None in slopes:
            return None
        if tree.name in ("+", "-"):
            return evaluate(make(tree.name, *slopes))
        factors = [operand for operand in tree.operands if isinstance(operand, int)]
        return factors[0] * sum(slopes) if tree.name == "*" and factors else None

    return slope(formula) or None
