"""Constraints on sizes: reading them, and testing them against the pins at compile time."""

from collections.abc import Callable, Iterable
from typing import Any

from torch_mlir_static.errors import GuardError
from torch_mlir_static.guards.evaluation import evaluate
from torch_mlir_static.guards.expressions import (
    Expr,
    UnreadableError,
    make,
    parse,
    size,
    substitute,
)
from torch_mlir_static.guards.guard import Failure, Guard

_READS = ("argument", "argument?", "keyword", "keyword?")
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Sizes:
    """The sizes and integer arguments that are known before the module runs."""

    def __init__(self) -> None:
        self._values: dict[str, int] = {}

    def add(self, tensor: Expr, shape: Iterable[int | None]) -> None:
        for dim, value in enumerate(shape):
            self.set(size(tensor, dim), value)

    def set(self, reading: Expr, value: int | None) -> None:
        if value is not None:
            self._values[str(reading)] = value

    def fill(self, tree: Any) -> Any:
        """`tree` with numbers in the place of all that is known."""
        return substitute(tree, lambda part: self._values.get(str(part)))

    def value(self, tree: Any) -> Any:
        """The value of `tree`, or None if it depends on a free dim."""
        filled = self.fill(tree)
        if isinstance(filled, Expr) and any(part.name in _READS for part in filled.walk()):
            return None
        try:
            return evaluate(filled)
        except ZeroDivisionError:
            return False


def undecided(constraints: Iterable[Guard], sizes: Sizes) -> list[Guard]:
    """The constraints that depend on a free dim. Raises `GuardError` if any other is broken."""
    remaining, failures = [], {}
    for guard in constraints:
        holds = sizes.value(guard.condition)
        if holds is None:
            remaining.append(guard)
        elif not holds:
            expected, actual = map(sizes.value, guard.sides)
            failures[guard.expression] = Failure(guard, guard.relate(expected), actual)
    if failures:
        heading = "the input shapes break the model's constraints:"
        raise GuardError("\n  ".join([heading, *map(str, failures.values())]))
    return remaining


def constraint(text: str, leaf: Callable[[str], Any], source: str = "", message: str = "") -> Guard:
    """The guard for a Python condition on sizes; unchecked if it speaks of anything else."""
    try:
        return constraint_of(parse(text, leaf), source, message)
    except UnreadableError:
        return Guard("constraint", "arguments", text, source, message)


def constraint_of(condition: Any, source: str = "", message: str = "") -> Guard:
    """The guard for a condition on sizes. It watches the first input that the condition reads."""
    if not isinstance(condition, Expr):
        condition = make("==", condition, True)
    if condition.name in _MIRRORED and not isinstance(condition.operands[0], Expr):
        condition = make(_MIRRORED[condition.name], *reversed(condition.operands))
    tensors = (part.operands[0] for part in condition.walk() if part.name == "shape")
    return Guard.of("constraint", next(tensors, "arguments"), condition, source, message)
