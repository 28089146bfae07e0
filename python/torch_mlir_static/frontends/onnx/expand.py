"""The pass that turns into `aten` ops the operators that torch-mlir lacks or converts wrongly."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.frontends.onnx import operators, to_aten
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.program import Program
from torch_mlir_static.rewrite import Node, Rule, aten, rewrite_all
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor


def run(program: Program) -> None:
    reader = _TensorReader(program.options.static)
    rewrite_all(program.module, to_aten.RULES, program.target, reader)
    passes.resolve(program.module)


class _TensorReader(aten.TensorReader):
    """Operands are `Tensor`s, and None where they are left out."""

    def __init__(self, is_static: bool) -> None:
        self._is_static = is_static

    def read(self, builder: Builder, value: ir.Value) -> Any:
        return None if operators.is_left_out(value) else Tensor.of(builder, value) or value

    def attributes(self, op: ir.Operation) -> Mapping[str, Any]:
        return operators.attributes_of(op)

    def admit(self, rule: Rule[Any], node: Node) -> None:
        items = [item for item in (*node.operands, *node.results) if item is not None]
        if operators.REFUSAL in node.op.attributes:
            node.decline("it is refused already")
        if not rule.scalars and not all(isinstance(item, Tensor) for item in items):
            node.decline("it needs tensors of known rank and of a dtype that PyTorch computes with")
        if not rule.dynamic and any(DYNAMIC in item.shape for item in items):
            if self._is_static:  # Padding would hide what torch-mlir gets wrong.
                operators.needs_static_shapes(node)
            node.decline("it needs static shapes")

    def replace(self, node: Node, results: Sequence[Tensor]) -> None:
        """A rule may give results that the model does not ask for."""
        for old, new in zip(node.op.results, results, strict=False):
            value = new.value
            if operators.is_left_out(old):
                value = node.builder.value(None)
            elif value.type != old.type:
                value = node.builder.op("tensor_static_info_cast", old.type, value)
            old.replace_all_uses_with(value)
        node.op.erase()
