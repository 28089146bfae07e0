"""A tensor value with NumPy-like methods, each of which emits one `aten` op."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType

DYNAMIC = -1
"""The size of a dynamic dim. Only rules marked `dynamic` meet one."""

INDEX = "si32"
"""The type of the indices that we compute: TOSA does its index arithmetic in 32 bits."""

BOOL = "i1"

DTYPE_CODES = {
    **{"ui8": 0, "si8": 1, "si16": 2, "si32": 3, "si64": 4},
    **{"f16": 5, "f32": 6, "f64": 7, BOOL: 11, "bf16": 15},
}
"""PyTorch's `ScalarType` for each element type that rules handle."""

WIDE_UNSIGNED_CODES = {"ui16": 27, "ui32": 28, "ui64": 29}
"""Likewise for the unsigned types that only a port has."""

_IOTA_ROW = 2048

Number: TypeAlias = bool | int | float


def is_float(dtype: str) -> bool:
    return dtype.startswith(("f", "bf"))


def working_float(dtype: str) -> str:
    return "f64" if dtype == "f64" else "f32"


def as_array(data: ArrayLike, dtype: str) -> NDArray[Any]:
    """`data` as elements of `dtype`. Integers wrap and floats overflow, as in PyTorch."""
    with np.errstate(all="ignore"):
        return np.asarray(data).astype(literals.numpy_dtype(dtype))


def broadcast(*shapes: Sequence[int]) -> tuple[int, ...]:
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in shapes), strict=True)
    return tuple(max(set(column) - {1}, default=1) for column in columns)


@dataclass(frozen=True, eq=False)
class Tensor:
    """The operands of arithmetic have one dtype; a Python number takes that of the tensor."""

    builder: Builder
    value: ir.Value
    shape: tuple[int, ...]
    dtype: str

    @staticmethod
    def of(builder: Builder, value: ir.Value) -> Tensor | None:
        """`value`, if it is a value tensor of known rank and of a dtype that rules handle."""
        type = TensorType.of(value)
        if type is None or type.shape is None or not type.has_value_semantics:
            return None
        if type.dtype is None or type.dtype not in DTYPE_CODES:
            return None
        shape = tuple(DYNAMIC if size is None else size for size in type.shape)
        return Tensor(builder, value, shape, type.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def numel(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def is_used(self) -> bool:
        return any(True for _ in self.value.uses)

    def resized(self, dim: int, *sizes: int) -> tuple[int, ...]:
        """The shape, with `sizes` in the place of `dim`."""
        dim %= self.rank
        return (*self.shape[:dim], *sizes, *self.shape[dim + 1 :])

    def literal(self) -> NDArray[Any] | None:
        """The elements, if they are a literal."""
        return literals.read(self.value)

    def splat(self) -> Any:
        """The one value of all elements, if they are a literal that says so. Else None."""
        op = ops.producer(self.value)
        value = None if op is None else literals.attribute_of(op)
        is_splat = isinstance(value, ir.DenseElementsAttr) and value.is_splat
        return literals.elements(value).item() if is_splat and self.numel else None

    def emit(
        self,
        name: str,
        *operands: Any,
        shape: Sequence[int] | None = None,
        dtype: str | None = None,
    ) -> Tensor:
        """`aten.<name>(*operands)`. Its shape and dtype are this tensor's unless given."""
        type = (self.shape if shape is None else shape, dtype or self.dtype)
        return self.emit_many(name, operands, [type])[0]

    def emit_many(
        self, name: str, operands: Sequence[Any], types: Sequence[tuple[Sequence[int], str]]
    ) -> list[Tensor]:
        """The results of `aten.<name>(*operands)`, given the shape and dtype of each."""
        results = [
            TensorType(tuple(None if size == DYNAMIC else int(size) for size in shape), dtype)
            for shape, dtype in types
        ]
        op = self.builder.create(f"torch.aten.{name}", results, _unwrap(operands))
        return [
            Tensor(self.builder, value, tuple(map(int, shape)), dtype)
            for value, (shape, dtype) in zip(op.results, types, strict=True)
        ]

    def constant(self, data: ArrayLike, dtype: str | None = None) -> Tensor:
        dtype = dtype or self.dtype
        array = as_array(data, dtype)
        return Tensor(self.builder, self.builder.literal(array), array.shape, dtype)

    def full(self, shape: Sequence[int], fill: Number) -> Tensor:
        return self.constant(fill).expand(shape)

    def iota(self, size: int) -> Tensor:
        """0, 1, 2... A long one is no literal, but the sum of a column and a row."""
        if size <= 2 * _IOTA_ROW:
            return self.constant(np.arange(size), INDEX)
        starts = self.constant(np.arange(0, size, _IOTA_ROW)[:, None], INDEX)
        return (starts + self.iota(_IOTA_ROW)).flatten().slice(0, 0, size)

    def operand(self, other: Operand) -> Tensor:
        return other if isinstance(other, Tensor) else self.constant(other)

    def to(self, dtype: str) -> Tensor:
        if dtype == self.dtype:
            return self
        return self.emit("to.dtype", self, DTYPE_CODES[dtype], False, False, None, dtype=dtype)

    def to_working_float(self) -> Tensor:
        """In the type that float arithmetic on it is done in: f64 stays, all else is f32."""
        return self.to(working_float(self.dtype))

    def reshape(self, *shape: int) -> Tensor:
        return self if shape == self.shape else self.emit("view", self, shape, shape=shape)

    def flatten(self) -> Tensor:
        return self.reshape(self.numel)

    def unsqueeze(self, dim: int) -> Tensor:
        dim %= self.rank + 1
        return self.emit("unsqueeze", self, dim, shape=(*self.shape[:dim], 1, *self.shape[dim:]))

    def expand(self, shape: Sequence[int]) -> Tensor:
        if tuple(shape) == self.shape:
            return self
        return self.emit("broadcast_to", self, shape, shape=shape)

    def permute(self, order: Sequence[int]) -> Tensor:
        if list(order) == sorted(order):
            return self
        return self.emit("permute", self, list(order), shape=[self.shape[dim] for dim in order])

    def movedim(self, source: int, destination: int) -> Tensor:
        order = list(range(self.rank))
        order.insert(destination % self.rank, order.pop(source))
        return self.permute(order)

    def slice(self, dim: int, start: int, stop: int, step: int = 1) -> Tensor:
        """For bounds within the dim."""
        shape = self.resized(dim, len(range(start, stop, step)))
        if shape == self.shape:
            return self
        return self.emit("slice.Tensor", self, dim % self.rank, start, stop, step, shape=shape)

    def pad(self, dim: int, before: int, after: int, fill: Number = 0) -> Tensor:
        """A negative amount crops."""
        if before < 0 or after < 0:
            grown = self.pad(dim, max(before, 0), max(after, 0), fill)
            return grown.slice(dim, max(-before, 0), grown.shape[dim] + min(after, 0))
        if before == after == 0:
            return self
        pads = [0, 0] * (self.rank - 1 - dim % self.rank) + [before, after]
        shape = self.resized(dim, before + self.shape[dim] + after)
        return self.emit("constant_pad_nd", self, pads, fill, shape=shape)

    def sum(self, dim: int) -> Tensor:
        operands = self, [dim % self.rank], False, DTYPE_CODES[self.dtype]
        return self.emit("sum.dim_IntList", *operands, shape=self.resized(dim))

    def max(self, dim: int) -> tuple[Tensor, Tensor]:
        """The largest values along `dim`, and the first place of each."""
        types = [(self.resized(dim), self.dtype), (self.resized(dim), "si64")]
        values, places = self.emit_many("max.dim", (self, dim % self.rank, False), types)
        return values, places

    def unary(self, name: str) -> Tensor:
        return self.emit(name, self)

    def binary(self, name: str, other: Operand, *rest: Any, dtype: str | None = None) -> Tensor:
        other = self.operand(other)
        shape = broadcast(self.shape, other.shape)
        return self.emit(name, self, other, *rest, shape=shape, dtype=dtype)

    def __add__(self, other: Operand) -> Tensor:
        return self.binary("add.Tensor", other, 1)

    def __sub__(self, other: Operand) -> Tensor:
        return self.binary("sub.Tensor", other, 1)

    def __mul__(self, other: Operand) -> Tensor:
        return self.binary("mul.Tensor", other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.binary("div.Tensor", other)

    def __lt__(self, other: Operand) -> Tensor:
        return self.binary("lt.Tensor", other, dtype=BOOL)

    def __le__(self, other: Operand) -> Tensor:
        return self.binary("le.Tensor", other, dtype=BOOL)

    def __gt__(self, other: Operand) -> Tensor:
        return self.binary("gt.Tensor", other, dtype=BOOL)

    def __ge__(self, other: Operand) -> Tensor:
        return self.binary("ge.Tensor", other, dtype=BOOL)

    def eq(self, other: Operand) -> Tensor:
        return self.binary("eq.Tensor", other, dtype=BOOL)

    def is_nan(self) -> Tensor:
        return self.binary("ne.Tensor", self, dtype=BOOL)

    def __and__(self, other: Operand) -> Tensor:
        return self.binary("logical_and" if self.dtype == BOOL else "bitwise_and.Tensor", other)

    def __or__(self, other: Operand) -> Tensor:
        return self.binary("logical_or" if self.dtype == BOOL else "bitwise_or.Tensor", other)

    def __xor__(self, other: Operand) -> Tensor:
        return self.binary("logical_xor" if self.dtype == BOOL else "bitwise_xor.Tensor", other)

    def __invert__(self) -> Tensor:
        return self.unary("logical_not" if self.dtype == BOOL else "bitwise_not")

    def __abs__(self) -> Tensor:
        return self.unary("abs")

    def __neg__(self) -> Tensor:
        return self.unary("neg")


Operand: TypeAlias = Tensor | Number


def where(condition: Tensor, chosen: Tensor, other: Operand) -> Tensor:
    other = chosen.operand(other)
    shape = broadcast(condition.shape, chosen.shape, other.shape)
    return chosen.emit("where.self", condition, chosen, other, shape=shape)


def cat(parts: Sequence[Tensor], dim: int) -> Tensor:
    first = parts[0]
    if len(parts) == 1:
        return first
    shape = first.resized(dim, sum(part.shape[dim] for part in parts))
    return first.emit("cat", parts, dim % first.rank, shape=shape)


def _unwrap(item: Any) -> Any:
    if isinstance(item, list | tuple):
        return [_unwrap(element) for element in item]
    return item.value if isinstance(item, Tensor) else item
