"""What the rules share while one function is padded: its sizes as tensors, and what must hold."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike
from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.elements import Elements
from torch_mlir_static.passes.pad.ranges import Ranges
from torch_mlir_static.passes.pad.sizes import Atom, Dim, Size, least, most
from torch_mlir_static.rewrite import RefusedError
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, as_array, where

if TYPE_CHECKING:
    from torch_mlir_static.passes.pad.values import Padded

MAX_SIZE = (1 << 31) - 2
"""Sizes and places are computed in 32 bits."""


class UnboundedError(Exception):
    """A size has no bound until the number of this name has one."""

    def __init__(self, name: str, origin: Origin) -> None:
        super().__init__(name, origin)
        self.name, self.origin = name, origin


class Scope:
    """All ops are emitted in one block and in order, so what is emitted serves from then on."""

    def __init__(
        self, anchor: ir.Operation, bounds: Mapping[str, int], taken: Sequence[str]
    ) -> None:
        """`bounds` are for sizes that depend on data, whose names avoid those `taken`."""
        self.op, self.builder = anchor, Builder(anchor)
        self.bounds = bounds
        self.ranges, self.elements = Ranges(), Elements()
        self.names: dict[str, Origin] = {}
        """The sizes that depend on data."""
        self.required: dict[Dim, None] = {}
        """The truths that make up `fits`."""
        self.active: Dim = 1
        """Whether the source model gets here, in a branch or a loop that now runs regardless."""
        self.joined: dict[Dim, frozenset[Dim]] = {}
        """For each size that is the broadcast of others: those."""
        self.selections: dict[Any, list[Padded]] = {}
        """For each mask, the places of its true elements."""
        self.replaced: dict[ir.Value, Any] = {}
        """What stands for each value of the source function that is to go."""
        self.wrapped: dict[ir.Value, Any] = {}
        """The number that each tensor of `NumToTensor` holds."""
        self.cache: dict[Any, Tensor] = {}
        self._uses = Counter(taken)

    def move_to(self, op: ir.Operation) -> None:
        self.op, self.builder = op, Builder(op)

    def here(self, tensor: Tensor) -> Tensor:
        """`tensor`, for ops to be emitted before the current one."""
        return tensor if tensor.builder is self.builder else replace(tensor, builder=self.builder)

    def constant(self, data: ArrayLike, dtype: str = INDEX) -> Tensor:
        array = as_array(data, dtype)
        return Tensor(self.builder, self.builder.literal(array), array.shape, dtype)

    def iota(self, count: int, axis: int = 0, rank: int = 1) -> Tensor:
        """0, 1, 2... along one axis of a tensor of this rank."""
        return on_axis(self.constant(0).iota(count), axis, rank)

    def mask(self, shape: Sequence[Dim], axes: Sequence[int]) -> Tensor:
        """True where the places along `axes` are within `shape`. It broadcasts along the others."""
        key = "mask", len(shape), *((axis, shape[axis]) for axis in axes)
        if key not in self.cache:
            places = (self.iota(most(shape[axis]), axis, len(shape)) for axis in axes)
            masks = (iota < self.tensor(shape[a]) for iota, a in zip(places, axes, strict=True))
            self.cache[key] = reduce(Tensor.__and__, masks)
        return self.here(self.cache[key])

    def tensor(self, dim: Dim, dtype: str = INDEX) -> Tensor:
        """`dim` as a 0-d tensor."""
        if isinstance(dim, int):
            return self.constant(dim, dtype)
        if (dim, dtype) not in self.cache:
            own = _dtype_for(dim)
            made = self._sum(dim, own) if dtype == own else self.tensor(dim, own)
            self.cache[dim, dtype] = made > 0 if dtype == BOOL else made.to(dtype)
            if dtype == own:
                self.elements.note(made.value, dim)
        return self.here(self.cache[dim, dtype])

    def require(self, truth: Dim) -> None:
        """`fits` is false unless `truth` holds wherever the source model gets here."""
        if (needed := sizes.either(1 - self.active, truth)) != 1:
            self.required[needed] = None

    def size(self, dim: Dim, low: int = 0) -> Dim:
        """`dim` as the size of a tensor, which the source model takes only from `low` on."""
        self.require(sizes.at_least(dim, low))
        self.check_bounded(dim)
        return sizes.maximum(dim, low)

    def check_bounded(self, dim: Dim) -> None:
        if most(dim) <= MAX_SIZE:
            return
        named = (atom for atom in sizes.symbols(dim) if atom.op in self.names)
        widest = max(named, key=lambda atom: (atom.most - atom.least, -atom.serial), default=None)
        if widest is None or widest.op in self.bounds:
            raise RefusedError(f"a size may reach {most(dim):,}, which is past {MAX_SIZE:,}")
        raise UnboundedError(widest.op, self.names[widest.op])

    def symbol(self, name: str, number: Tensor, low: int, high: int) -> Dim:
        """The one element of `number`, which is known to lie between `low` and `high`."""
        made = sizes.symbol(name, low, high)
        if isinstance(made, Size):
            self.cache[made.terms[0][0][0]] = number.reshape().to(_dtype_for(made))
        return made

    def truth(self, flag: Tensor) -> Dim:
        return self.symbol("", flag, *self.ranges.of(flag.value))

    def limited(self, name: str, number: Tensor, low: int, high: int) -> Dim:
        """`number`, for which `fits` is false outside the range. It is clamped to that."""
        held = clamp(number, low, high)
        self.require(self.truth(held.eq(number)))
        return self.symbol(name, held, low, high)

    def counted(self, number: Tensor, low: int, high: int) -> Dim:
        """A size that the current op finds in its data. The caller may bound it by its name."""
        name = self.new_name()
        if name not in self.bounds:
            return self.symbol(name, number, low, high)
        high = min(high, self.bounds[name])
        return self.limited(name, number, min(max(low, 0), high), high)

    def new_name(self) -> str:
        """After the current op as the source model calls it: `nonzero`, `nonzero_2`..."""
        origin = Origin.of(self.op.location)
        called = [*(origin.op or ops.name_of(self.op)).split("."), ""]
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", called[1] or called[0]).lower().strip("_")
        stem = {"local_scalar_dense": "item", "unique2": "unique"}.get(stem, stem)
        self._uses[stem] += 1
        name = stem if self._uses[stem] == 1 else f"{stem}_{self._uses[stem]}"
        self.names[name] = origin
        return name

    @contextmanager
    def sharing_names(self) -> Iterator[Callable[[], None]]:
        """Gives what starts each side of a branch or trip of a loop. One bound serves them all."""
        before, used = self._uses.copy(), self._uses.copy()

        def restart() -> None:
            used.update(self._uses - used)
            self._uses = before.copy()

        yield restart
        self._uses |= used

    def _sum(self, dim: Size, dtype: str) -> Tensor:
        parts = []
        for term, factor in dim.terms:
            factors = [self._atom(atom).to(dtype) for atom in term]
            if factor != 1 or not term:
                factors.append(self.constant(factor, dtype))
            parts.append(reduce(Tensor.__mul__, factors))
        return reduce(Tensor.__add__, parts)

    def _atom(self, atom: Atom) -> Tensor:
        if atom not in self.cache:
            dtype = _dtype_for(*atom.operands)
            self.cache[atom] = self._function(atom, *(self.tensor(x, dtype) for x in atom.operands))
        return self.here(self.cache[atom])

    def _function(self, atom: Atom, x: Tensor, *rest: Tensor) -> Tensor:
        if atom.table is not None:
            return take(self.constant(atom.table), 0, x)
        match atom.op:
            case "min" | "max":
                return x.binary(f"{atom.op}imum", *rest)
            case "select":
                return where(x > 0, *rest)
            case "nonnegative":
                return (x >= 0).to(INDEX)
            case "zero":
                return x.eq(0).to(INDEX)
        divisor = rest[0] if least(atom.operands[1]) > 0 else where(~rest[0].eq(0), rest[0], 1)
        is_signed = any(least(operand) < 0 for operand in atom.operands)
        return x.binary("div.Tensor_mode", divisor, "floor" if is_signed else "trunc")


def on_axis(vector: Tensor, axis: int, rank: int) -> Tensor:
    """`vector`, shaped to broadcast along all other axes of a tensor of this rank."""
    return vector.reshape(*(vector.numel if n == axis % rank else 1 for n in range(rank)))


def clamp(x: Tensor, low: Tensor | int, high: Tensor | int) -> Tensor:
    return x.binary("minimum", high).binary("maximum", low)


def quotient(x: Tensor, divisor: Tensor | int) -> Tensor:
    """For integers that are not negative."""
    return x if divisor == 1 else x.binary("div.Tensor_mode", divisor, "trunc")


def _dtype_for(*dims: Dim) -> str:
    return INDEX if all(max(-least(dim), most(dim)) < 1 << 31 for dim in dims) else "si64"
