"""What a rule is, and the table of those that apply to one target."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

from torch_mlir_static.rewrite.node import DeclinedError, Node

Result = TypeVar("Result", covariant=True)


class Stage(IntEnum):
    """The concerns that cut across ops, in the order in which an op is rid of them.

    An op has at most one rule for each, so no rule hides another.
    """

    VERSION = auto()
    """A form that only an older version of the op has."""
    SCALARS = auto()
    """Operands that are numbers computed at run time."""
    EMPTY = auto()
    """Operands without elements."""
    TYPES = auto()
    """Operands of mixed types."""
    SIGNS = auto()
    """Operands without a sign."""
    OP = auto()
    """The op itself."""
    REST = auto()
    """The forms that its rule declines, and that may have to be refused."""
    SHAPE = auto()
    """What is known of the results of an op that stays."""


@dataclass(frozen=True)
class Rule(Generic[Result]):
    name: str
    """`file.function`, by which it is switched off."""
    ops: tuple[str, ...]
    rewrite: Callable[..., Result]
    """Takes the `Node` and its operands, and gives the new result or results.

    A result may stand for itself. To give none, it calls `decline`, `refuse` or `reject`.
    """
    summary: str
    """Before and after, in one line."""
    stage: Stage = Stage.OP
    keep: bool = False
    """Whether torch-mlir's decomposition of these ops must be held back for it."""
    dynamic: bool = False
    """Whether it copes with dynamic dims."""
    scalars: bool = False
    """Whether it copes with numbers computed at run time, which it gets as `ir.Value`."""

    def __call__(self, node: Node[Any], *operands: Any) -> Result:
        return self.rewrite(node, *operands)

    def on(self, ops: str, dialect: str = "aten") -> Rule[Result]:
        """The same rewrite for other ops."""
        return replace(self, ops=_qualified(ops, dialect))

    def given(self, **settings: Any) -> Rule[Result]:
        """The rule with its keyword parameters set, for one target."""
        return replace(self, rewrite=partial(self.rewrite, **settings))

    def otherwise(self, other: Rule[Any]) -> Rule[Any]:
        """One rule that tries `other` on what this one declines."""

        def rewrite(node: Node[Any], *operands: Any) -> Any:
            try:
                return self(node, *operands)
            except DeclinedError:
                return other(node, *operands)

        return replace(self, rewrite=rewrite, summary=f"{self.summary}; else {other.summary}")


def rule(
    ops: str, dialect: str = "aten", **flags: Any
) -> Callable[[Callable[..., Result]], Rule[Result]]:
    """Make a function the rule for `ops`, which are separated by spaces. `flags` are `Rule`'s."""

    def make(rewrite: Callable[..., Result]) -> Rule[Result]:
        name = f"{rewrite.__module__.rpartition('.')[2]}.{rewrite.__name__}"
        summary = (rewrite.__doc__ or "").partition("\n")[0]
        return Rule(name, _qualified(ops, dialect), rewrite, summary, **flags)

    return make


def forms(names: str, *patterns: str) -> str:
    """`forms("add mul", "{}.Tensor")` is `"add.Tensor mul.Tensor "`."""
    return "".join(f"{pattern.format(name)} " for name in names.split() for pattern in patterns)


def rules_in(*files: ModuleType) -> list[Rule[Any]]:
    """The rules that `files` define, without those that they import."""
    return [
        item
        for file in files
        for item in vars(file).values()
        if isinstance(item, Rule) and item.name.startswith(f"{file.__name__.rpartition('.')[2]}.")
    ]


def files_of(package: str) -> list[ModuleType]:
    """The modules in a package, so that a new file of rules needs no mention elsewhere."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in found]


class Rules:
    """Rules by op. Two for one op and stage are an error."""

    def __init__(self, *rules: Rule[Any]) -> None:
        self._rules = rules
        self._by_op: dict[str, list[Rule[Any]]] = {}
        for new in sorted(rules, key=lambda found: found.stage):
            for op in new.ops:
                earlier = self._by_op.setdefault(op, [])
                if earlier and earlier[-1].stage == new.stage:
                    raise ValueError(f"{op} has two rules: {earlier[-1].name} and {new.name}")
                earlier.append(new)
        self.kept_ops = tuple(op for found in rules if found.keep for op in found.ops)

    def for_op(self, name: str) -> list[Rule[Any]]:
        return self._by_op.get(name, [])

    def __iter__(self) -> Iterator[Rule[Any]]:
        return iter(self._rules)


def _qualified(ops: str, dialect: str) -> tuple[str, ...]:
    return tuple(f"{dialect}.{name}" if dialect else name for name in ops.split())
