"""Places the asserts of a trace in the IR, each as soon as its values exist."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import fx
from torch_mlir import ir

from torch_mlir_static.frontends.pytorch import frames, internals
from torch_mlir_static.frontends.pytorch.trace.record import Condition
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.expressions import Text, UnreadableError, parse, size
from torch_mlir_static.guards.symbols import resolve, symbol, symbols_in
from torch_mlir_static.ir.origins import Origin


class PendingAsserts:
    """The conditions on data that have no place in the IR yet."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self._pending: dict[Condition, Any] = {c: _tree(c.text) for c in conditions}
        self._symbols = {name for tree in self._pending.values() for name in symbols_in(tree)}

    def needed_nodes(self, graph: fx.Graph) -> set[fx.Node]:
        """The nodes that bring the values of the conditions, used or not."""
        first: dict[str, fx.Node] = {}
        for node in graph.nodes if self._symbols else ():
            for name in _symbols_of(node).keys() & self._symbols:
                first.setdefault(name, node)
        return set(first.values())

    def ready(
        self, node: fx.Node, value: ir.Value, op: str, scope: dict[str, tuple[Any, Any]]
    ) -> Iterator[tuple[Origin, Any, str]]:
        """The conditions that `node`, imported as `value`, completes: origin, tree and message.

        `scope` holds what is known of the symbols in one function.
        """
        found = _symbols_of(node) if self._pending else {}
        for name in found.keys() - scope.keys():
            dim = found[name]
            words = Text(op.removeprefix("aten.") + "()" if op else "input")
            scope[name] = (value, words) if dim is None else (size(value, dim), size(words, dim))
        for condition, tree in list(self._pending.items()) if found else ():
            if tree is not None and symbols_in(tree) <= scope.keys():
                del self._pending[condition]
                values = {name: pair[0] for name, pair in scope.items()}
                text = resolve(tree, {name: pair[1] for name, pair in scope.items()})
                message = condition.message or f"expected {text}"
                if place := frames.place(condition.origin):
                    message += f" ({place})"
                yield replace(condition.origin, op="torch._check"), resolve(tree, values), message

    def left_out(self) -> list[Guard]:
        """Unchecked guards for the conditions that the IR cannot state."""
        return [
            Guard("assert", c.origin.scope or "model", c.text, frames.place(c.origin), c.message)
            for c in self._pending
        ]


def _tree(text: str) -> Any:
    try:
        return parse(text, lambda name: symbol(name) if name.isidentifier() else None)
    except UnreadableError:
        return None


def _symbols_of(node: fx.Node) -> dict[str, int | None]:
    """The symbolic numbers in a node's result: for a tensor with their dim, else with None."""
    value = node.meta.get("val")
    if isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
        # A bool that was read from a tensor is written as a test of an integer: `u0 == 1`.
        name = internals.symbol_name(value)
        return {name.removesuffix(" == 1") if node.meta.get("unbacked_bindings") else name: None}
    sizes = enumerate(value.shape) if isinstance(value, torch.Tensor) else ()
    return {internals.symbol_name(n): dim for dim, n in sizes if isinstance(n, torch.SymInt)}
