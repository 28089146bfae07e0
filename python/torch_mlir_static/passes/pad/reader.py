"""Between the values of the function that is being padded and what the rules see of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.scope import Scope
from torch_mlir_static.passes.pad.sizes import Dim, Size
from torch_mlir_static.passes.pad.values import Padded, Real, Result, as_value
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite import Driver, Node, Reader, RefusedError, Rule, Rules
from torch_mlir_static.rewrite.aten import leaves
from torch_mlir_static.rewrite.tensor import BOOL, DTYPE_CODES, Tensor

NUMBERS = ("!torch.int", "!torch.float", "!torch.bool", "!torch.number")
CONTAINERS = ("torch.prim.ListConstruct", "torch.derefine")


class PaddedReader(Reader):
    """An op that a rule has taken stays in place, unused, until `sweep`."""

    def __init__(self, scope: Scope, rules: Rules, target: Target) -> None:
        self.scope, self.rules = scope, rules
        self.driver = Driver(rules, target, self)
        self.replaced = scope.replaced
        self.dead: list[ir.Operation] = []
        self._numbers: dict[ir.Value, Any] = {}
        """The numbers that static tensors give. Their ops stay, for the ops that are not padded."""
        self._asked: list[tuple[ir.Operation, bool]] = []

    def apply(self, op: ir.Operation, *, replaces: bool) -> None:
        """Run the rule for `op`. Raises `RefusedError` if it gives no result."""
        outer, self.scope.op = self.scope.op, op
        self._asked.append((op, replaces))
        if self.driver.apply(op) is None:
            reasons = {**self.driver.declined, **self.driver.refused}
            raise RefusedError(reasons.get(op, "padding has no rule for this op"))
        self._asked.pop()
        self.scope.op = outer

    def read(self, builder: Builder, value: ir.Value) -> Any:
        if self._asked and value in list(self._asked[-1][0].results):
            type = TensorType.of(value)
            dtype = str(value.type) if type is None else str(type.dtype)
            return Result(
                self.scope, dtype, type.shape if type else None, any(True for _ in value.uses)
            )
        return self.get(value)

    def get(self, value: ir.Value) -> Any:
        """What is no tensor, number or list of these stays an `ir.Value`."""
        if value in self.replaced:
            return self.replaced[value]
        if tensor := Tensor.of(self.scope.builder, value):
            return Padded(self.scope, tensor, tensor.shape)
        if (op := ops.producer(value)) is None:
            return value
        if op.name in CONTAINERS:
            elements = [self.get(element) for element in op.operands]
            return elements[0] if op.name == "torch.derefine" else elements
        if op.name.startswith("torch.constant."):
            return value if op.name == "torch.constant.device" else ops.constant(value)
        is_number = str(value.type) in NUMBERS
        if is_number and value not in self._numbers and self.rules.for_op(ops.name_of(op)):
            self.apply(op, replaces=False)
        return self._numbers.get(value, value)

    def admit(self, rule: Rule[Any], node: Node[Any]) -> None:
        for item in leaves(node.operands):
            if isinstance(item, ir.Value) and str(item.type) != "!torch.Device":
                node.refuse(f"an operand of type {item.type} cannot be padded")
            if isinstance(item, Size | Real) and not rule.scalars:
                node.refuse("an operand is a number that is computed at run time")
        for value in node.op.results:
            if (type := TensorType.of(value)) and type.dtype not in DTYPE_CODES:
                node.refuse(f"a result of type {type} cannot be padded")

    def replace(self, node: Node[Any], results: Sequence[Any]) -> None:
        if not self._asked[-1][1]:
            self._numbers.update(zip(node.op.results, results, strict=True))
            return
        if len(node.op.results) == 1 and "list<" in str(node.op.result.type):
            results = [list(results)]
        self.dead.append(node.op)
        for value, item in zip(node.op.results, results, strict=True):
            self.bind(value, item)

    def bind(self, value: ir.Value, item: Any) -> None:
        """Let `item` stand for `value`. What is static goes straight to the users."""
        type = TensorType.of(value)
        if isinstance(item, Padded) and type is not None and any(True for _ in value.uses):
            item = _as_declared(item, type)
            if item.is_static and item.stored.value.type == value.type:
                value.replace_all_uses_with(item.stored.value)
                return
        self.replaced[value] = item

    def is_touched(self, op: ir.Operation) -> bool:
        """Whether `op` takes a value that is to go, or gives a tensor that is not static."""
        return any(value in self.replaced for value in op.operands) or any(
            not type.is_static for type in map(TensorType.of, op.results) if type is not None
        )

    def restore(self, op: ir.Operation) -> None:
        """Give `op`, which stays, plain values for its operands. None of them has padding."""
        for position, value in enumerate(op.operands):
            if value in self.replaced:
                operand = as_value(self.scope, self.replaced[value], value)
                op.operands[position] = self.scope.builder.value(operand)

    def as_truth(self, truth: Dim) -> ir.Value:
        flag = self.scope.tensor(truth, BOOL).value
        return self.scope.builder.op("aten.Bool.Tensor", "!torch.bool", flag)

    def sweep(self) -> None:
        while self.dead:
            self.dead.pop().erase()


def _as_declared(x: Padded, type: TensorType) -> Padded:
    """The IR may know a size, or have squeezed a dim, where the rule cannot tell."""
    if type.dtype in DTYPE_CODES:
        x = x.to(type.dtype)
    if type.shape is None:
        return x
    if len(type.shape) != x.rank:
        if not type.is_static:
            raise RefusedError(f"its result is declared as {type}, but has {x.rank} dims")
        return shaping.reshape(x, type.sizes)
    pairs = zip(x.shape, type.shape, strict=True)
    return x.assuming([own if declared is None else declared for own, declared in pairs])
