"""Applies rules to ops, and to the ops that those rules create."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static.errors import InputError, LoweringError
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite.node import (
    DeclinedError,
    Node,
    RefusedError,
    RejectedError,
    describe,
)
from torch_mlir_static.rewrite.rules import Rule, Rules
from torch_mlir_static.support import faults, switches

_FINAL = "torch_static.final"


class Reader:
    """How rules see the values of one level of IR. This one hands them over as they are."""

    def read(self, builder: Builder, value: ir.Value) -> Any:
        return value

    def attributes(self, op: ir.Operation) -> Mapping[str, Any]:
        return {}

    def blame(self, node: Node[Any]) -> str:
        """How the message starts for a node that a rule rejects."""
        return str(node)

    def admit(self, rule: Rule[Any], node: Node[Any]) -> None:
        """Decline, on behalf of `rule`, a node that it is not written for."""

    def replace(self, node: Node[Any], results: Sequence[Any]) -> None:
        """Give the users of the node's results what a rule gave instead."""
        replace(node.op, results)


def replace(op: ir.Operation, values: Sequence[ir.Value]) -> None:
    """Give the users of `op` these values, and erase it unless a used result stands for itself."""
    for old, new in zip(op.results, values, strict=True):
        if old != new:
            old.replace_all_uses_with(new)
    if not ops.is_used(op):
        op.erase()


def mark_final(op: ir.Operation) -> None:
    """Hide `op` from the rules: the rule that made it uses it only as far as it lowers rightly."""
    op.attributes[_FINAL] = ir.UnitAttr.get(op.context)


def unmark(root: ir.Module | ir.Operation) -> None:
    """Undo `mark_final`, once no rule will run again."""
    for op in ops.walk(root):
        if _FINAL in op.attributes:
            del op.attributes[_FINAL]


def rewrite_all(
    root: ir.Module | ir.Operation, rules: Rules, target: Target, reader: Reader
) -> bool:
    """Run a `Driver` once over `root`. Raises `LoweringError` with every op that is refused."""
    driver = Driver(rules, target, reader)
    changed = driver.run(ops.walk(root))
    if driver.refused:
        lines = (f"{describe(op)}: {reason}" for op, reason in driver.refused.items())
        raise LoweringError("\n".join(dict.fromkeys(lines)))
    return changed


class Driver:
    def __init__(self, rules: Rules, target: Target, reader: Reader) -> None:
        self._rules, self._target, self._reader = rules, target, reader
        self._switches = switches.current()
        self.declined: dict[ir.Operation, str] = {}
        """The ops that have rules and stayed, each with the last rule's reason."""
        self.refused: dict[ir.Operation, str] = {}
        """The ops that must not go on, each with the reason."""

    def run(self, todo: Sequence[ir.Operation]) -> bool:
        """Rewrite `todo` and what comes of it, each op before its users. Gives whether any was."""
        changed = False
        stack = list(reversed(todo))
        while stack:
            if (created := self.apply(stack.pop())) is not None:
                changed = True
                stack += reversed(created)
        return changed

    def apply(self, op: ir.Operation) -> list[ir.Operation] | None:
        """Replace `op` by the first rule that takes it. Gives the new ops, or None if it stays."""
        if not self._rules.for_op(ops.name_of(op)) or _FINAL in op.attributes:
            return None
        node = self.node(op, Builder(op))
        if (results := self.ask(node)) is None:
            return None
        self._reader.replace(node, results)
        return node.builder.created

    def node(self, op: ir.Operation, builder: Builder) -> Node[Any]:
        operands = [self._reader.read(builder, value) for value in op.operands]
        results = [self._reader.read(builder, value) for value in op.results]
        return Node(op, builder, self._target, operands, results, self._reader.attributes(op))

    def ask(self, node: Node[Any]) -> Sequence[Any] | None:
        """What the first rule that takes `node` gives for its results. The op is not touched."""
        for rule in self._rules.for_op(node.full_name):
            try:
                if rule.name in self._switches.disabled:
                    node.decline("it is switched off")
                self._reader.admit(rule, node)
                new = rule(node, *node.operands)
            except DeclinedError as declined:
                self._tell(rule, node, f"declined: {declined}")
                self.declined[node.op] = str(declined)
                node.builder.undo()
            except RefusedError as refusal:
                self._tell(rule, node, f"refused: {refusal}")
                self.declined.pop(node.op, None)
                self.refused[node.op] = str(refusal)
                node.builder.undo()
                return None
            except RejectedError as fault:
                raise InputError(f"{self._reader.blame(node)}: {fault}") from None
            except Exception as error:
                faults.locate(error, f"{node} in the rule {rule.name}")
                raise
            else:
                self._tell(rule, node, "applied")
                self.declined.pop(node.op, None)
                return new if isinstance(new, list | tuple) else [new]
        return None

    def _tell(self, rule: Rule[Any], node: Node[Any], outcome: str) -> None:
        if self._switches.listener:
            self._switches.listener(f"{rule.name} on {node}: {outcome}")
