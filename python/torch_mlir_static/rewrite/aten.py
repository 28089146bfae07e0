"""How rules see torch IR: tensors as `Tensor`, constants as Python values."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import driver
from torch_mlir_static.rewrite.node import Node
from torch_mlir_static.rewrite.rules import Rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor

_LISTS = (list, tuple)


class TensorReader(driver.Reader):
    def __init__(self) -> None:
        self._seen: dict[ir.Type, Tensor | None] = {}
        """A value of each type, since reading a type means printing it."""

    def read(self, builder: Builder, value: ir.Value) -> Any:
        """What is neither a `Tensor`, a constant nor a list of these stays an `ir.Value`."""
        if (type := value.type) not in self._seen:
            self._seen[type] = Tensor.of(builder, value)
        if like := self._seen[type]:
            return Tensor(builder, value, like.shape, like.dtype)
        producer = ops.producer(value)
        name = "" if producer is None else producer.name
        if producer is not None and name in ("torch.prim.ListConstruct", "torch.derefine"):
            elements = [self.read(builder, element) for element in producer.operands]
            return elements[0] if name == "torch.derefine" else elements
        return ops.constant(value) if name.startswith("torch.constant.") else value

    def admit(self, rule: Rule[Any], node: Node) -> None:
        if not all(isinstance(result, Tensor) for result in node.results):
            node.decline("a result is no tensor of known rank and real dtype")
        for item in leaves([*node.operands, *node.results]):
            if isinstance(item, ir.Value) and not rule.scalars:
                node.decline(f"an operand of type {item.type} is not constant")
            if isinstance(item, Tensor) and DYNAMIC in item.shape and not rule.dynamic:
                node.decline("it needs static shapes")

    def replace(self, node: Node, results: Sequence[Tensor]) -> None:
        replace(node.op, results)


def leaves(item: Any) -> Iterator[Any]:
    """`item`, or all that is in it if it is a list."""
    for element in item if isinstance(item, _LISTS) else [item]:
        if isinstance(element, _LISTS):
            yield from leaves(element)
        else:
            yield element


def replace(op: ir.Operation, tensors: Sequence[Tensor]) -> None:
    """Erase `op`, and give its users `tensors`. The verifier catches a size that differs."""
    values = [
        new.value
        if new.value.type == old.type
        else new.builder.op("tensor_static_info_cast", old.type, new.value)
        for old, new in zip(op.results, tensors, strict=True)
    ]
    driver.replace(op, values)


def final(tensor: Tensor) -> Tensor:
    """Hide the op that gives `tensor` from the rules."""
    driver.mark_final(tensor.value.owner.operation)
    return tensor
