"""ONNX operators as they stand in IR: `torch.operator "onnx.Add"`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx.facts import Array, Fact, Items, Sizes, Tensor
from torch_mlir_static.frontends.onnx.sizes import Size
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType, format_shape

if TYPE_CHECKING:
    from torch_mlir_static.frontends.onnx.sweep import Sweep

OPSET = "torch.onnx_meta.opset_version"
REFUSAL = "torch_mlir_static.refusal"
"""The attribute that says why an operator cannot be converted."""

_PREFIX = "torch.onnx."

Values = Sequence[ir.Value]
T = TypeVar("T")


def kind_of(op: ir.Operation) -> str | None:
    """`Add` for an `onnx.Add`; None for what is no ONNX operator."""
    name: str = op.attributes["name"].value if op.name == "torch.operator" else ""
    return name.removeprefix("onnx.") if name.startswith("onnx.") else None


def operations(block: ir.Block) -> list[ir.Operation]:
    return [op.operation for op in block.operations]


def operators(root: ir.Module | ir.Operation) -> list[ir.Operation]:
    """The ONNX operators under `root`."""
    return [op for op in ops.find(root, dialect.OperatorOp) if kind_of(op)]


def attributes_of(op: ir.Operation) -> dict[str, Any]:
    """The ONNX attributes of `op`, as numbers, strings, lists and arrays."""
    named = (op.attributes[index] for index in range(len(op.attributes)))
    return {
        item.name.removeprefix(_PREFIX): _to_python(item.attr)
        for item in named
        if item.name.startswith(_PREFIX)
    }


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


class UnknownError(Exception):
    """A rule asked for something that is not known yet, so it does not apply."""


class Node:
    """An ONNX operator, with what is known of its operands.

    The accessors raise `UnknownError` for what is not known, so that a rule reads as if all were.
    """

    def __init__(self, sweep: Sweep, op: ir.Operation, kind: str, opset: int) -> None:
        self.sweep, self.op, self.kind, self.opset = sweep, op, kind, opset
        self.operands: list[ir.Value] = list(op.operands)
        self.results: list[ir.Value] = list(op.results)
        self.inputs: list[Fact] = [sweep.fact(operand) for operand in self.operands]

    @cached_property
    def attributes(self) -> dict[str, Any]:
        attributes = attributes_of(self.op)
        for name in (name for name, value in attributes.items() if value is None):
            self.reject(f"its attribute {name!r} was elided or cannot be read")
        return attributes

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.op)

    def attribute(self, name: str) -> Any:
        if name not in self.attributes:
            self.reject(f"it lacks the attribute {name!r}")
        return self.attributes[name]

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def tensor(self, index: int) -> Tensor:
        if not self.has(index):
            self.reject(f"it lacks its input {index}")
        fact = self.inputs[index]
        if not isinstance(fact, Tensor):
            raise UnknownError
        return fact

    def items(self, index: int = 0) -> tuple[ir.Value, ...]:
        fact = self.inputs[index] if self.has(index) else None
        if not isinstance(fact, Items):
            raise UnknownError
        return fact.values

    def shape(self, index: int = 0) -> Sizes:
        return known(self.tensor(index).shape)

    def data(self, index: int) -> Array:
        """The elements of an operand, of which some may be symbolic."""
        return known(self.tensor(index).data)

    def constant(self, index: int) -> Array:
        return known(self.tensor(index).constant)

    def sizes(self, index: int) -> list[Size]:
        if not self.tensor(index).is_integer:
            raise UnknownError
        return list(self.data(index).reshape(-1).tolist())

    def ints(self, index: int) -> list[int]:
        return [int(number) for number in self.constant(index).flat]

    def scalar(self, index: int) -> Any:
        if self.data(index).size != 1:
            self.reject(f"its input {index} must have one element")
        return self.data(index).item()

    def axis(self, axis: int, rank: int) -> int:
        """`axis` counted from the front."""
        if not -rank <= axis < rank:
            self.reject(f"axis {axis} is out of range for rank {rank}")
        return axis % rank

    def axes(self, index: int, rank: int) -> list[int]:
        """The axes that an operand lists."""
        return [self.axis(axis, rank) for axis in self.ints(index)]

    @property
    def output(self) -> Tensor:
        """The first result, once it is inferred."""
        fact = self.sweep.fact(self.results[0])
        if not isinstance(fact, Tensor):
            raise UnknownError
        return fact

    def emit(self, kind: str, /, *operands: Any, **attributes: Any) -> ir.Value:
        """Insert an operator of the current opset before this one, and resolve it.

        Operands are values, None, arrays, or integers and lists of them for int64 tensors.
        """
        return self.emit_many(kind, 1, operands, attributes)[0]

    def emit_many(
        self, kind: str, count: int, operands: Sequence[Any], attributes: Mapping[str, Any]
    ) -> Values:
        op = self.builder.create(
            "torch.operator",
            ["!torch.vtensor"] * count,
            [self.value(operand) for operand in operands],
            ir_attributes(kind, attributes, self.op.context),
        )
        return self.sweep.visit(op, self.sweep.current_opset)

    def value(self, item: Any) -> ir.Value:
        if isinstance(item, ir.Value):
            return item
        if item is None:
            return self.builder.value(None)
        array = np.asarray(item, None if isinstance(item, np.ndarray | np.generic) else np.int64)
        value = literal(self.builder, array, self.op.context)
        self.sweep.facts[value] = Tensor.holding(array)
        return value

    def inline(self, block: ir.Block, arguments: Values, opset: int) -> Values:
        """Move the ops of `block` before this one, resolve them, and give what the block yields."""
        if len(arguments) != len(block.arguments):
            self.reject(f"its body has {len(block.arguments)} inputs instead of {len(arguments)}")
        for argument, value in zip(block.arguments, arguments, strict=True):
            self.sweep.replace(argument, value)
        *body, terminator = operations(block)
        for op in body:
            op.move_before(self.op)
            self.sweep.visit(op, opset)
        results = list(terminator.operands)
        terminator.erase()
        return results

    def refuse(self, reason: str) -> Values:
        """Stand-ins for the results of a valid operator that cannot be converted."""
        attributes = ir_attributes(self.kind, {}, self.op.context)
        attributes[REFUSAL] = ir.StringAttr.get(reason, self.op.context)
        types = [without_sizes(result.type) for result in self.results]
        return list(self.builder.create("torch.operator", types, self.operands, attributes).results)

    def reject(self, reason: str) -> NoReturn:
        """The operator cannot run on these operands."""
        shapes = [format_shape(f.type.shape) for f in self.inputs if isinstance(f, Tensor)]
        given = f" cannot take inputs of shape {', '.join(shapes[:6])}" if shapes else " is invalid"
        raise InputError(f"onnx.{self.kind} at {Origin.of(self.op.location)}{given}: {reason}")


def without_sizes(type: ir.Type) -> ir.Type:
    """Declared sizes may be left over from another input shape, so only the rank is believed."""
    tensor = TensorType.of(type)
    if tensor is None or not tensor.shape:
        return type
    return TensorType((None,) * len(tensor.shape), tensor.dtype).to_ir(type.context)


def literal(builder: Builder, array: Array, context: ir.Context) -> ir.Value:
    attributes = {"value": literals.to_attribute(array, context)}
    return builder.create(
        "torch.vtensor.literal", [Tensor.holding(array).type], (), attributes
    ).result


def known(item: T | None) -> T:
    if item is None:
        raise UnknownError
    return item
