"""How the rules see values: tensors as `Padded`, integers and truths as `Dim`, floats as `Real`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.scope import MAX_SIZE, Scope
from torch_mlir_static.passes.pad.sizes import Atom, Dim, Grid, Size, most
from torch_mlir_static.rewrite import Node, RefusedError
from torch_mlir_static.rewrite.aten import leaves
from torch_mlir_static.rewrite.tensor import BOOL, Number, Tensor, is_float, where

Shape: TypeAlias = tuple[Dim, ...]

VANISHING = math.nan
"""The fill that a softmax leaves: 0, but in a row whose true elements are all NaN too.

It equals no fill that a rule asks for. Only a sum of products along the row may take it for 0.
"""


@dataclass(frozen=True, eq=False)
class Padded:
    """A tensor at the bounds of `shape`. Its padding may hold anything, but see `fills`."""

    scope: Scope
    stored: Tensor
    shape: Shape
    fills: Mapping[int, Number] = field(default_factory=dict)
    """By axis: what all elements hold that lie past the true size along it."""
    viewed: Padded | None = None
    """What this is a reshape of, where that takes a gather. A rule may read it instead."""

    @staticmethod
    def of(
        scope: Scope,
        tensor: Tensor,
        shape: Iterable[Dim],
        fills: Mapping[int, Number] | None = None,
    ) -> Padded:
        """`tensor` is cropped or grown to the bounds of `shape`."""
        shape = tuple(shape)
        for axis, extent in enumerate(extents(scope, shape)):
            if extent > tensor.shape[axis]:
                fills = None
            tensor = resize(tensor, axis, extent)
        return Padded(scope, tensor, shape, fills or {})

    @property
    def tensor(self) -> Tensor:
        return self.scope.here(self.stored)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> str:
        return self.stored.dtype

    @property
    def is_static(self) -> bool:
        return not self.varying()

    def varying(self, axes: Iterable[int] | None = None) -> list[int]:
        """Those of `axes`, or of all, that have padding."""
        chosen = range(self.rank) if axes is None else {a % max(self.rank, 1) for a in axes}
        return [a for a, dim in enumerate(self.shape) if a in chosen and isinstance(dim, Size)]

    def resized(self, axis: int, *dims: Dim) -> Shape:
        axis %= self.rank
        return (*self.shape[:axis], *dims, *self.shape[axis + 1 :])

    def like(self, tensor: Tensor, shape: Iterable[Dim] | None = None) -> Padded:
        return Padded.of(self.scope, tensor, self.shape if shape is None else shape)

    def to(self, dtype: str) -> Padded:
        """A float outside the range of an integer type is outside the domain of a cast."""
        if dtype == self.dtype:
            return self
        x = self.holding(0) if self.stored.is_float and dtype.startswith(("si", "ui")) else self
        kept = (0, VANISHING) if is_float(dtype) else (0,)
        fills = {axis: fill for axis, fill in x.fills.items() if fill in kept}
        return Padded(self.scope, x.tensor.to(dtype), self.shape, fills)

    def filled(self, fill: Number, axes: Iterable[int] | None = None) -> Tensor:
        """The tensor with `fill` in the padding along `axes`, or along all."""
        needed = [axis for axis in self.varying(axes) if self.fills.get(axis) != fill]
        if not needed:
            return self.tensor
        cache, key = self.scope.cache, self._key(fill, needed)
        if key not in cache:
            cache[key] = where(self.scope.mask(self.shape, needed), self.tensor, fill)
        return self.scope.here(cache[key])

    def _key(self, fill: Number, axes: Iterable[int]) -> tuple[Any, ...]:
        return self.stored.value, self.shape, fill, *axes

    def preferably(self, fill: Number) -> Padded:
        """The same values with `fill` along an axis, if a rule has paid for that already."""
        axes = (axis for axis in self.varying() if self._key(fill, [axis]) in self.scope.cache)
        return next((self.holding(fill, [axis]) for axis in axes), self)

    def holding(self, fill: Number, axes: Iterable[int] | None = None) -> Padded:
        """As `filled`, and knows it."""
        chosen = self.varying(axes)
        fills = dict.fromkeys(chosen, fill)
        return Padded(self.scope, self.filled(fill, chosen), self.shape, fills)

    def permute(self, order: Sequence[int]) -> Padded:
        fills = {new: self.fills[old] for new, old in enumerate(order) if old in self.fills}
        shape = tuple(self.shape[axis] for axis in order)
        return Padded(self.scope, self.tensor.permute(order), shape, fills)

    def movedim(self, source: int, destination: int) -> Padded:
        order = list(range(self.rank))
        order.insert(destination % self.rank, order.pop(source))
        return self.permute(order)

    def assuming(self, shape: Sequence[Dim]) -> Padded:
        """This tensor, whose shape the source model requires to be `shape`."""
        for own, other in zip(self.shape, shape, strict=True):
            self.scope.require(sizes.equal(own, other))
        return self if tuple(shape) == self.shape else self.like(self.tensor, shape)


@dataclass(frozen=True, eq=False)
class Real:
    """A float that is computed at run time."""

    tensor: Tensor
    exact: Callable[[Grid], Any] | None = None
    """Gives it in 64 bits, as Python would compute it, for given values of `symbols`."""
    symbols: frozenset[Atom] = frozenset()


Scalar: TypeAlias = Number | Size | Real


@dataclass(frozen=True)
class Result:
    """A result of the op that a rule is asked about. Its sizes are for the rule to find."""

    scope: Scope
    dtype: str
    shape: tuple[int | None, ...] | None
    """As the IR declares it."""
    is_used: bool

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)


Op: TypeAlias = Node[Result]


def extents(scope: Scope, shape: Iterable[Dim]) -> tuple[int, ...]:
    """The shape of the tensor that holds one of `shape`."""
    shape = tuple(shape)
    bounds = tuple(map(most, shape))
    if math.prod(bounds) > MAX_SIZE:
        scope.check_bounded(sizes.product(shape))
        raise RefusedError(f"a tensor would have the shape {list(bounds)}, which is too large")
    return bounds


def resize(tensor: Tensor, axis: int, extent: int, fill: Number = 0) -> Tensor:
    """Crop or grow the end of one axis."""
    if not tensor.shape[axis] and extent:
        return tensor.full(tensor.resized(axis, extent), fill)
    return tensor.pad(axis, 0, extent - tensor.shape[axis], fill)


def as_tensor(scope: Scope, number: Scalar, dtype: str) -> Tensor:
    """`number` as a 0-d tensor."""
    if isinstance(number, Real):
        return scope.here(number.tensor).to(dtype)
    if isinstance(number, Size):
        return scope.tensor(1 - sizes.equal(number, 0) if dtype == BOOL else number, dtype)
    return scope.constant(number, dtype)


def as_value(scope: Scope, item: Any, like: ir.Value | None = None) -> Any:
    """`item` as an operand of an op. A number takes the type of `like`."""
    if isinstance(item, list | tuple):
        return [as_value(scope, element) for element in item]
    if isinstance(item, Padded | Tensor):
        return (item.stored if isinstance(item, Padded) else item).value
    if isinstance(item, Real):
        return scope.builder.op("aten.item", "!torch.float", item.tensor.value)
    is_truth = like is not None and str(like.type) == "!torch.bool"
    if isinstance(item, Size) and is_truth:
        return scope.builder.op("aten.Bool.Tensor", "!torch.bool", scope.tensor(item, BOOL).value)
    if isinstance(item, Size):
        return scope.builder.op("aten.item", "!torch.int", scope.tensor(item, "si64").value)
    return bool(item) if is_truth else item


def again(node: Op, shape: Iterable[Dim], *first: Any) -> Padded:
    """The node's op with its `first` operands replaced, on tensors at their bounds."""
    return again_many(node, [shape], *first)[0]


def again_many(node: Op, shapes: Sequence[Iterable[Dim]], *first: Any) -> list[Padded]:
    scope, dims = node.result.scope, [tuple(shape) for shape in shapes]
    types = [
        TensorType(extents(scope, shape), result.dtype)
        for shape, result in zip(dims, node.results, strict=True)
    ]
    op = copy_op(scope, node.op, types, [*first, *node.operands[len(first) :]])
    return [
        Padded(scope, Tensor(scope.builder, value, type.sizes, str(type.dtype)), shape)
        for value, type, shape in zip(op.results, types, dims, strict=True)
    ]


def copy_op(
    scope: Scope, op: ir.Operation, types: Sequence[Any], items: Sequence[Any]
) -> ir.Operation:
    """A copy of `op` with other operands and result types."""
    operands = [
        old if _is_constant(old, item) else as_value(scope, item, old)
        for old, item in zip(op.operands, items, strict=True)
    ]
    attributes = {name: op.attributes[name] for name in op.attributes}
    return scope.builder.create(op.name, types, operands, attributes)


def padded_in(items: Any) -> list[Padded]:
    return [item for item in leaves(items) if isinstance(item, Padded)]


def _is_constant(value: ir.Value, item: Any) -> bool:
    """Whether `value` is the constant `item` already."""
    if isinstance(item, Padded | Tensor | Size | Real):
        return False
    try:
        return bool(ops.constant(value) == item and type(ops.constant(value)) is type(item))
    except ops.NotConstantError:
        return False
