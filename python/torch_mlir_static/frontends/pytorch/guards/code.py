"""The guard that a model still runs the code that was traced: its methods and its hooks."""

from collections.abc import Iterator, Mapping, Sequence
from types import FunctionType
from typing import Any

from torch import nn

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.trace import attributes
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.expressions import IS, Expr, Op, Text, make

CALL = Op("{0}()", "{0}()")

_UNCHANGED = Text("no change")

Methods = Mapping[str, tuple[Any, str]]
"""The owner and the name of each method, by its path."""


def code_guards(methods: Methods) -> Iterator[Guard]:
    """One guard for the whole model. Its failure names what has changed."""
    if not methods:
        return
    traced = _code(methods)

    def changes() -> Text:
        paths = [path for path, code in _code(methods).items() if not _same(code, traced[path])]
        return Text(f"a change of {', '.join(paths)}") if paths else _UNCHANGED

    condition = make("==", Expr(CALL, (changes,)), _UNCHANGED)
    claim = "model keeps its methods and hooks"
    yield Guard("attribute", "model", claim, "", "", condition, _shortcut(methods))


def _code(methods: Methods) -> dict[str, Sequence[Any]]:
    found: dict[str, Sequence[Any]] = {}
    for path, (owner, name) in methods.items():
        found[path] = [vars(owner).get(name), attributes.on_class(owner, name)]
        if _takes_hooks(owner, name):
            found[f"the hooks of {path}"] = internals.hooks_of(owner)
    return found


def _takes_hooks(owner: Any, name: str) -> bool:
    return name == "forward" and isinstance(owner, nn.Module)


def _same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return list(map(id, first)) == list(map(id, second))


def _shortcut(methods: Methods) -> tuple[Expr, ...]:
    tables: list[Any] = []
    inherited = {}
    for owner, name in methods.values():
        tables += [
            vars(owner),
            *(internals.hook_tables(owner) if _takes_hooks(owner, name) else ()),
        ]
        if isinstance(function := attributes.on_class(owner, name), FunctionType):
            inherited[type(owner), name] = Expr(
                IS, (make("attribute", type(owner), name), function)
            )
    distinct = list({id(table): table for table in tables}.values())
    return Expr(CALL, (internals.dicts_unchanged(distinct),)), *inherited.values()
