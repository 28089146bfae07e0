"""What a rule is, and how it is applied to one op."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.legalize.tensor import DYNAMIC, Tensor
from torch_mlir_static.targets import Target

LINALG = frozenset({Target.LINALG})
TOSA = frozenset({Target.TOSA})
STABLEHLO = frozenset({Target.STABLEHLO})
BACK_ENDS = LINALG | TOSA | STABLEHLO
ALL = frozenset(Target)
"""With the torch target, for the ops that stock's decomposition gets wrong."""

_FINAL = "torch_static.legal"


@dataclass(frozen=True)
class Node:
    """The op that a rewrite is asked about."""

    name: str
    """Without `aten.`, as in `add.Tensor`."""
    results: Sequence[Tensor]
    target: Target

    @property
    def result(self) -> Tensor:
        return self.results[0]

    def again(self, *operands: Any) -> Tensor:
        """The same op with other operands."""
        return self.result.emit(self.name, *operands)


Rewrite = Callable[..., Tensor | Sequence[Tensor] | None]
"""Takes the `Node` and its operands: tensors as `Tensor`, constants as Python values.

Gives the new results (an unused one may stand for itself), or None to leave the op alone.
"""


@dataclass(frozen=True)
class Rule:
    ops: str
    """The `aten` ops that it applies to, separated by spaces."""
    rewrite: Rewrite
    targets: frozenset[Target]
    keep: bool = False
    """Whether stock's decomposition of these ops must be held back for it."""
    dynamic: bool = False
    """Whether it copes with dynamic dims."""
    scalars: bool = False
    """Whether it is for ops with an operand computed at run time, which it gets as `ir.Value`."""


def forms(names: str, *patterns: str) -> str:
    """`forms("add mul", "{}.Tensor")` is `"add.Tensor mul.Tensor "`."""
    return "".join(f"{pattern.format(name)} " for name in names.split() for pattern in patterns)


def final(tensor: Tensor) -> Tensor:
    """Hide the op that gives `tensor` from the rules: it is used only as far as stock is right."""
    tensor.value.owner.attributes[_FINAL] = ir.UnitAttr.get(tensor.value.context)
    return tensor


def is_final(op: ir.Operation) -> bool:
    return _FINAL in op.attributes


def apply(rules: Sequence[Rule], op: ir.Operation, builder: Builder, target: Target) -> bool:
    """Replace `op` by the first of `rules` that wants it. Gives whether one did."""
    is_static, has_scalars = True, False

    def read(value: ir.Value) -> Any:
        nonlocal is_static, has_scalars
        if tensor := Tensor.of(builder, value):
            is_static &= DYNAMIC not in tensor.shape
            return tensor
        producer = ops.producer(value)
        name = "" if producer is None else producer.name
        if producer is not None and name in ("torch.prim.ListConstruct", "torch.derefine"):
            elements = [read(element) for element in producer.operands]
            return elements[0] if name == "torch.derefine" else elements
        if name.startswith("torch.constant."):
            return ops.constant(value)
        has_scalars = True
        return value

    operands = [read(operand) for operand in op.operands]
    node = Node(ops.name_of(op).removeprefix("aten."), [read(r) for r in op.results], target)
    if not all(isinstance(result, Tensor) for result in node.results):
        return False
    for rule in rules:
        if not (is_static or rule.dynamic) or rule.scalars != has_scalars:
            continue
        try:
            new = rule.rewrite(node, *operands)
        except InputError as error:
            raise InputError(f"{ops.name_of(op)} at {Origin.of(op.location)}: {error}") from None
        if new is not None:
            replace(op, [new] if isinstance(new, Tensor) else new)
            return True
    return False


def replace(op: ir.Operation, tensors: Sequence[Tensor]) -> None:
    """Erase `op`, and give its users `tensors`. The verifier catches a size that differs."""
    for old, new in zip(op.results, tensors, strict=True):
        value = new.value
        if value.type != old.type:
            value = new.builder.op("tensor_static_info_cast", old.type, value)
        old.replace_all_uses_with(value)
    op.erase()
