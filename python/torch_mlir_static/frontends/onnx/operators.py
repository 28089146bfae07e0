"""ONNX operators as they stand in IR: `torch.operator "onnx.Add"`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, RejectedError

OPSET = "torch.onnx_meta.opset_version"
OLDEST_OPSET = 7
CURRENT_OPSET = 22
"""Older operators are upgraded to this one, since torch-mlir converts only recent forms."""

REFUSAL = "torch_mlir_static.refusal"
"""The attribute that says why an operator cannot be converted."""

CAST = "torch.tensor_static_info_cast"

_PREFIX = "torch.onnx."


class _Attributes(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise RejectedError(f"it lacks the attribute {name!r}")


def kind_of(op: ir.Operation) -> str | None:
    """`Add` for an `onnx.Add`; None for what is no ONNX operator."""
    name: str = op.attributes["name"].value if op.name == "torch.operator" else ""
    return name.removeprefix("onnx.") if name.startswith("onnx.") else None


def in_block(block: ir.Block) -> list[ir.Operation]:
    return [op.operation for op in block.operations]


def under(root: ir.Module | ir.Operation) -> list[ir.Operation]:
    """The ONNX operators under `root`."""
    return [op for op in ops.find(root, "torch.operator") if kind_of(op)]


def attributes_of(op: ir.Operation) -> dict[str, Any]:
    """The ONNX attributes of `op`, as numbers, strings, lists and arrays."""
    named = (op.attributes[index] for index in range(len(op.attributes)))
    return _Attributes(
        (item.name.removeprefix(_PREFIX), _to_python(item.attr))
        for item in named
        if item.name.startswith(_PREFIX)
    )


def ir_attributes(
    kind: str, attributes: Mapping[str, Any], context: ir.Context
) -> dict[str, ir.Attribute]:
    """The attributes of a `torch.operator` that stands for the ONNX operator `kind`."""
    converted = {_PREFIX + name: _to_ir(value, context) for name, value in attributes.items()}
    return {"name": ir.StringAttr.get(f"onnx.{kind}", context), **converted}


def _to_python(attribute: ir.Attribute) -> Any:
    if isinstance(attribute, ir.ArrayAttr):
        return [_to_python(element) for element in attribute]
    if isinstance(attribute.type, ir.RankedTensorType):
        return literals.to_array(attribute)
    return getattr(attribute, "value", None)


def _to_ir(value: Any, context: ir.Context) -> ir.Attribute:
    if isinstance(value, int):
        return ir.IntegerAttr.get(ir.IntegerType.get_signed(64, context), value)
    if isinstance(value, float):
        return ir.FloatAttr.get_f32(value, context)
    if isinstance(value, np.ndarray):
        return literals.to_attribute(value, context)
    if isinstance(value, list | tuple):
        return ir.ArrayAttr.get([_to_ir(element, context) for element in value], context)
    return ir.StringAttr.get(value, context)


def is_left_out(value: ir.Value) -> bool:
    return str(value.type) == "!torch.none"


def set_opset(function: ir.Operation, opset: int) -> None:
    type = ir.IntegerType.get_signed(64, function.context)
    function.attributes[OPSET] = ir.IntegerAttr.get(type, opset)


def refuse(op: ir.Operation, reason: str) -> None:
    """Keep `op` from torch-mlir. `convert` reports it, or the dynamic dims that are its cause."""
    op.attributes[REFUSAL] = ir.StringAttr.get(reason, op.context)


def needs_static_shapes(node: Node) -> NoReturn:
    """For a form with dynamic dims that no rule takes and torch-mlir would get wrong."""
    refuse(node.op, "it needs static shapes")
    node.decline("it needs static shapes")


def without_sizes(type: ir.Type) -> ir.Type:
    """Declared sizes may be left over from another input shape, so only the rank is believed."""
    tensor = TensorType.of(type)
    if tensor is None or not tensor.shape:
        return type
    return TensorType((None,) * len(tensor.shape), tensor.dtype).to_ir(type.context)
