"""How rules see TOSA: each tensor as a `Value`, whose operators emit `tosa` ops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.ranges import Range, Ranges
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import Node, Reader, Rule, driver
from torch_mlir_static.rewrite.tensor import BOOL, DYNAMIC, Number, broadcast, is_float

Attributes = Mapping[str, ir.Attribute | str]
"""A string is an attribute as MLIR spells it."""


@dataclass(frozen=True, eq=False)
class Value:
    """The operands of arithmetic have one rank and dtype; a Python number takes the tensor's."""

    builder: Builder
    value: ir.Value
    shape: tuple[int, ...]
    dtype: str
    ranges: Ranges

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def bits(self) -> int:
        return int(self.dtype.lstrip("bif"))

    @property
    def range(self) -> Range:
        """Bounds on the elements of an integer tensor."""
        return self.ranges.of(self.value)

    def operands_of(self, name: str) -> list[Any] | None:
        """The operands of the op that gives this value, if that is `tosa.<name>`."""
        op = ops.producer(self.value)
        if op is None or op.name != f"tosa.{name}":
            return None
        return [_read(self.builder, value, self.ranges) for value in op.operands]

    @property
    def elements(self) -> ir.Attribute | None:
        """The attribute of a constant."""
        op = ops.producer(self.value)
        return op.attributes["values"] if op is not None and op.name == "tosa.const" else None

    @property
    def splat(self) -> Any:
        """The one number that a constant holds, or None."""
        elements = self.elements
        return elements.get_splat_value().value if getattr(elements, "is_splat", False) else None  # type: ignore[union-attr]

    def emit(
        self,
        name: str,
        *operands: Any,
        shape: Sequence[int] | None = None,
        dtype: str | None = None,
        attributes: Attributes | None = None,
    ) -> Value:
        """`tosa.<name>(*operands)`. A list of sizes becomes a shape operand."""
        shape, dtype = self.shape if shape is None else tuple(shape), dtype or self.dtype
        sizes = "".join("?x" if size == DYNAMIC else f"{size}x" for size in shape)
        values = [self._operand(operand) for operand in operands]
        op = self._create(name, f"tensor<{sizes}{dtype}>", values, attributes or {})
        return replace(self, value=op.result, shape=shape, dtype=dtype)

    def _operand(self, item: Any) -> ir.Value:
        if isinstance(item, list | tuple):
            sizes = f"dense<{list(item) or ''}> : tensor<{len(item)}xindex>"
            return self._create(
                "const_shape", f"!tosa.shape<{len(item)}>", [], {"values": sizes}
            ).result
        return item.value if isinstance(item, Value) else item

    def _create(
        self, name: str, type: str, operands: Sequence[ir.Value], attributes: Attributes
    ) -> ir.Operation:
        context = self.value.context
        parsed = {
            key: ir.Attribute.parse(item, context) if isinstance(item, str) else item
            for key, item in attributes.items()
        }
        return self.builder.create(f"tosa.{name}", [type], operands, parsed)

    def constant(
        self, data: Any, dtype: str | None = None, shape: Sequence[int] | None = None
    ) -> Value:
        """By default a number that broadcasts against this value. Integers wrap."""
        dtype = dtype or self.dtype
        shape = (1,) * len(self.shape) if shape is None else shape
        with np.errstate(over="ignore"):
            array = np.asarray(data).astype(literals.numpy_dtype(dtype))
        values = literals.to_dense(array, shape, dtype, self.value.context)
        return self.emit("const", shape=shape, dtype=dtype, attributes={"values": values})

    def to(self, dtype: str) -> Value:
        """TOSA's cast, which rounds a float to the nearest integer."""
        if dtype == self.dtype:
            return self
        if self.splat is not None and not self.is_float:
            return self.constant(self.splat, dtype, self.shape)
        return self.emit("cast", self, dtype=dtype)

    def reshape(self, shape: Sequence[int]) -> Value:
        return (
            self if tuple(shape) == self.shape else self.emit("reshape", self, shape, shape=shape)
        )

    def slice(self, axis: int, start: int, stop: int) -> Value:
        starts = [start * (dim == axis) for dim in range(len(self.shape))]
        shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        return self.emit("slice", self, starts, shape, shape=shape)

    def unary(self, name: str) -> Value:
        return self.emit(name, self)

    def binary(self, name: str, other: Value | Number, *rest: Any, **options: Any) -> Value:
        other = self.like(other)
        shape = broadcast(self.shape, other.shape)
        return self.emit(name, self, other, *rest, shape=shape, **options)

    def like(self, other: Value | Number) -> Value:
        return other if isinstance(other, Value) else self.constant(other)

    def __add__(self, other: Value | Number) -> Value:
        return self.binary("add", other)

    def __sub__(self, other: Value | Number) -> Value:
        return self.binary("sub", other)

    def __mul__(self, other: Value | Number) -> Value:
        return self.binary("mul", other, self.constant(0, "i8", [1]))

    def __gt__(self, other: Value | Number) -> Value:
        return self.binary("greater", other, dtype=BOOL)

    def __lt__(self, other: Value | Number) -> Value:
        return self.like(other) > self

    def eq(self, other: Value | Number) -> Value:
        return self.binary("equal", other, dtype=BOOL)

    def __and__(self, other: Value | Number) -> Value:
        return self.binary(f"{self._logic}_and", other)

    def __or__(self, other: Value | Number) -> Value:
        return self.binary(f"{self._logic}_or", other)

    def __xor__(self, other: Value | Number) -> Value:
        return self.binary(f"{self._logic}_xor", other)

    def __invert__(self) -> Value:
        return self.unary(f"{self._logic}_not")

    def __lshift__(self, amount: Value | int) -> Value:
        return self.binary("logical_left_shift", amount)

    def __rshift__(self, amount: Value | int) -> Value:
        return self.binary("arithmetic_right_shift", amount, attributes={"round": "false"})

    def __abs__(self) -> Value:
        return self.unary("abs")

    @property
    def _logic(self) -> str:
        return "logical" if self.dtype == BOOL else "bitwise"


def select(condition: Value, chosen: Value, other: Value | Number) -> Value:
    other = chosen.like(other)
    shape = broadcast(condition.shape, chosen.shape, other.shape)
    return chosen.emit("select", condition, chosen, other, shape=shape)


def again(node: Node[Value], *operands: Any, **changes: Any) -> Value:
    """The node's op with other operands, and with the `shape`, `dtype` or `attributes` given."""
    attributes = {item.name: item.attr for item in ops.attributes(node.op)}
    attributes |= changes.pop("attributes", {})
    return node.result.emit(node.name, *operands, attributes=attributes, **changes)


def final(value: Value) -> Value:
    """Hide the op that gives `value` from the rules."""
    driver.mark_final(value.value.owner.operation)
    return value


def sizes_of(shape: ir.Value) -> list[int]:
    """The numbers in a constant `!tosa.shape`."""
    return [int(size) for size in np.asarray(shape.owner.attributes["values"]).reshape(-1)]


class ValueReader(Reader):
    def __init__(self) -> None:
        self._ranges = Ranges()
        self._seen: dict[ir.Type, Any] = {}
        """A value of each type, since reading a type means printing it."""

    def read(self, builder: Builder, value: ir.Value) -> Any:
        if (type := value.type) not in self._seen:
            self._seen[type] = _read(builder, value, self._ranges)
        if isinstance(like := self._seen[type], Value):
            return Value(builder, value, like.shape, like.dtype, self._ranges)
        return value

    def admit(self, rule: Rule[Any], node: Node[Any]) -> None:
        if not isinstance(node.result, Value):
            node.decline("its result is no tensor of known rank")
        tensors = (item for item in (node.result, *node.operands) if isinstance(item, Value))
        if not rule.dynamic and any(DYNAMIC in tensor.shape for tensor in tensors):
            node.decline("it needs static shapes")

    def replace(self, node: Node[Any], results: Sequence[Value]) -> None:
        driver.replace(node.op, [result.value for result in results])


def _read(builder: Builder, value: ir.Value, ranges: Ranges) -> Any:
    type = value.type
    if not isinstance(type, ir.RankedTensorType):
        return value
    shape = tuple(max(size, DYNAMIC) for size in type.shape)
    return Value(builder, value, shape, str(type.element_type), ranges)
