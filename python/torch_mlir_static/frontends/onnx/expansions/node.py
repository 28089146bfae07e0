"""What an expansion is, and how it is applied to one op."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from torch_mlir import ir

from torch_mlir_static.errors import InputError, LoweringError
from torch_mlir_static.frontends.onnx import nodes
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor


@dataclass(frozen=True)
class Node:
    """The op that is being expanded."""

    op: ir.Operation
    attributes: Mapping[str, Any]
    results: Sequence[Tensor | None]
    """None for an output that the model leaves out."""
    target: Target

    @property
    def kind(self) -> str:
        return ops.name_of(self.op).removeprefix("onnx.")

    @property
    def result(self) -> Tensor:
        assert self.results[0] is not None
        return self.results[0]

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def reject(self, reason: str) -> NoReturn:
        """For operands that the operator cannot take."""
        raise InputError(f"onnx.{self.kind} at {Origin.of(self.op.location)}: {reason}")

    def refuse(self, reason: str) -> NoReturn:
        """For a form that stock would take, and get wrong."""
        raise LoweringError(f"onnx.{self.kind} at {Origin.of(self.op.location)}: {reason}")


@dataclass(frozen=True)
class Expansion:
    rewrite: Callable[..., Tensor | Sequence[Tensor] | None]
    """Takes the `Node` and its operands, with None for those left out.

    Gives the results, or None, before it has emitted anything, to leave the op to stock.
    """
    dynamic: bool = False
    """Whether it copes with dynamic dims."""
    stock_is_wrong: Callable[[Node], bool] = lambda _: False
    """Whether this form must not be left to stock where dims are dynamic."""


def apply(expansion: Expansion, op: ir.Operation, target: Target) -> None:
    builder = Builder(op)
    values = [*op.operands, *op.results]
    tensors = [Tensor.of(builder, value) for value in values]
    pairs = zip(values, tensors, strict=True)
    if any(tensor is None and str(value.type) != "!torch.none" for value, tensor in pairs):
        return
    count = len(op.operands)
    node = Node(op, nodes.attributes_of(op), tensors[count:], target)
    if not expansion.dynamic and any(tensor and DYNAMIC in tensor.shape for tensor in tensors):
        if expansion.stock_is_wrong(node):  # `handover` then blames the dynamic dims.
            op.attributes[nodes.REFUSAL] = ir.StringAttr.get("it needs static shapes", op.context)
        return
    new = expansion.rewrite(node, *tensors[:count])
    if new is None:
        return
    for old, tensor in zip(op.results, [new] if isinstance(new, Tensor) else new, strict=False):
        if str(old.type) == "!torch.none":
            old.replace_all_uses_with(builder.value(None))
        elif tensor.value.type == old.type:
            old.replace_all_uses_with(tensor.value)
        else:
            old.replace_all_uses_with(builder.op("tensor_static_info_cast", old.type, tensor.value))
    op.erase()
