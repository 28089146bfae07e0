"""One assumption, and how its failure is told."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from torch_mlir_static.guards.evaluation import Function, all_of, value_of
from torch_mlir_static.guards.expressions import COMPARING, INEQUALITIES, Expr, Text, make, size

MISSING = Text("nothing")

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = 16
_brief.maxstring = _brief.maxother = 120


def show(value: Any) -> str:
    """A value as reports and expressions print it."""
    if isinstance(value, Text):
        return value
    text = _brief.repr(tuple(value) if isinstance(value, tuple) else value)
    return re.sub(r"\n\s*", " ", text)  # Tensors and modules print on several lines.


@dataclass(frozen=True, eq=False)
class Guard:
    kind: str
    """`input`, `argument`, `constraint`, `attribute`, `buffer`, `weight` or `assert`."""
    path: str
    """What is watched: `x`, `model.encoder.scale`."""
    expression: str
    """What must hold: `x.size(1) == 128`."""
    source: str = ""
    """The `file:line` that made the assumption, where it is known."""
    message: str = ""
    """The model's own words for it."""
    condition: Expr | None = field(default=None, repr=False)
    """None where the host cannot check it."""
    shortcut: tuple[Expr, ...] = field(default=(), repr=False)
    """Cheap conditions, shared with other guards, that together imply `condition`."""

    @staticmethod
    def of(kind: str, path: object, condition: Expr, source: str = "", message: str = "") -> Guard:
        """A guard whose expression is the text of its condition."""
        return Guard(kind, str(path), str(condition), source, message, condition)

    @property
    def checked(self) -> bool:
        return self.condition is not None

    @property
    def sides(self) -> tuple[Any, Any]:
        """The expressions for the expected and the actual value."""
        if self.condition is not None and self.condition.op.precedence == COMPARING:
            return self.condition.operands[1], self.condition.operands[0]
        return True, self.condition

    def relate(self, expected: Any) -> Any:
        """`expected` with its relation, such as `> 10`, unless that is equality."""
        name = self.condition.name if self.condition else None
        return Text(f"{name} {show(expected)}") if name in INEQUALITIES else expected

    def observe(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[bool, Any, Any]:
        """Whether the guard holds for a call, with the expected and the actual value."""
        holds, expected, actual = (_attempt(f, args, kwargs) for f in self._functions)
        return holds is True, self.relate(expected), actual

    @cached_property
    def _functions(self) -> tuple[Function, ...]:
        return all_of([self.condition]), *map(value_of, self.sides)

    def __str__(self) -> str:
        return self.expression + _notes(self) + ("" if self.checked else " [unchecked]")


def _attempt(function: Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    try:
        return function(args, kwargs)
    except Exception:  # What is watched is gone, or has become something else.
        return MISSING


def _notes(guard: Guard) -> str:
    return (f": {guard.message}" if guard.message else "") + (
        f" ({guard.source})" if guard.source else ""
    )


@dataclass(frozen=True)
class Failure:
    guard: Guard
    expected: Any
    actual: Any

    @property
    def path(self) -> str:
        return self.guard.path

    def __str__(self) -> str:
        expected, actual = show(self.expected), show(self.actual)
        if self._is_other_rank():
            expected = f"rank {len(self.expected)} {expected}"
            actual = f"rank {len(self.actual)} {actual}"
        return f"{self.guard.expression}: expected {expected}, found {actual}{_notes(self.guard)}"

    def _is_other_rank(self) -> bool:
        return (
            self.guard.expression.startswith(f"{self.path}.shape ")
            and isinstance(self.actual, tuple)
            and len(self.actual) != len(self.expected)
        )


@dataclass(frozen=True)
class CheckResult:
    """True if every guard that can be checked holds."""

    failures: tuple[Failure, ...]
    checked: int
    unchecked: int

    @property
    def ok(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        note = f" ({self.unchecked} more cannot be checked here)" if self.unchecked else ""
        if self.ok:
            return f"all {self.checked} guards hold{note}"
        heading = f"{len(self.failures)} of {self.checked} guards failed{note}:"
        return "\n  ".join([heading, *map(str, self.failures)])


def tensor_guards(
    tensor: Expr, shape: tuple[int | None, ...] | None, dtype: str | None
) -> list[Guard]:
    """The guards on an input's rank, static sizes and dtype."""
    conditions = []
    if shape is not None:
        conditions.append(make("==", make("rank", make("shape", tensor)), len(shape)))
        conditions += [make("==", size(tensor, d), n) for d, n in enumerate(shape) if n is not None]
    if dtype is not None:
        conditions.append(make("==", make("dtype", tensor), Text(dtype)))
    return [Guard.of("input", tensor, condition) for condition in conditions]


def arity_guard(positions: int, names: tuple[str, ...]) -> Guard:
    """The guard that a call passes nothing that the module was not compiled for."""
    condition = make("==", make("surplus", positions, names), ())
    return Guard("argument", "arguments", "no other arguments", condition=condition)
