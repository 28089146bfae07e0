"""The sizes that the caller fixes or names, and their application to a model's inputs."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.sizes import (
    Size,
    checked_bound,
    checked_shape,
    checked_size,
    parts_of,
    substituted,
)
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Bound, Port
from torch_mlir_static.support.dim_names import names_in, size_of


@dataclass(frozen=True)
class Pins:
    shapes: Mapping[str | int, Sequence[Size]] = field(default_factory=dict)
    dims: Mapping[str, int] = field(default_factory=dict)
    max_dims: Mapping[str, int] = field(default_factory=dict)
    bucketed: frozenset[str] = frozenset()
    """The names in `dims` that have other sizes in other buckets."""
    min_dims: Mapping[str, int] = field(default_factory=dict)
    """The least size that is needed of a name in `max_dims`, where that is more than 1."""

    def __post_init__(self) -> None:
        if not isinstance(self.shapes, Mapping):
            raise InputError("input_shapes maps inputs to shapes, as in {'x': (1, 128)}")
        if not isinstance(self.dims, Mapping):
            raise InputError("dims maps names to sizes, as in {'batch': 1}")
        if not isinstance(self.max_dims, Mapping):
            raise InputError("max_dims maps names to bounds, as in {'n': 128}")
        if odd := [name for name in (*self.dims, *self.max_dims) if not isinstance(name, str)]:
            raise InputError(f"the keys of dims and max_dims are names, not {odd[0]!r}")
        dims = {name: checked_size(f"dim {name!r}", size) for name, size in self.dims.items()}
        max_dims = {name: checked_bound(name, size) for name, size in self.max_dims.items()}
        if both := [name for name in dims if name in max_dims]:
            raise InputError(f"dim {both[0]!r} is both pinned and bounded; choose one of the two")
        names = {*dims, *max_dims}
        shapes = {key: checked_shape(key, shape, names) for key, shape in self.shapes.items()}
        object.__setattr__(self, "shapes", shapes)
        object.__setattr__(self, "dims", dims)
        object.__setattr__(self, "max_dims", max_dims)

    @property
    def names(self) -> set[str]:
        """The names that `shapes` use."""
        formulas = (size for shape in self.shapes.values() for size in shape)
        return {name for size in formulas if isinstance(size, str) for name in self._parts(size)}

    @property
    def model_dims(self) -> dict[str, int]:
        """The `dims` that `shapes` do not use, and so must be names of the model's own."""
        return {name: size for name, size in self.dims.items() if name not in self.names}

    def require_sizes(self) -> None:
        """Raise `InputError` for a name in `shapes` that has neither a size nor a bound."""
        for name in sorted(self.names - {*self.dims, *self.max_dims}):
            raise InputError(
                f"dim {name!r} has no bound. Bound it, as in max_dims={{{name!r}: 128}} or "
                f"--max-dim {name}=128, or pin it, as in dims={{{name!r}: 128}} or --dim {name}=128"
            )

    def apply(
        self, inputs: Sequence[Port], examples: Mapping[int, Sequence[int]] | None = None
    ) -> tuple[Port, ...]:
        """`inputs` with the pins filled in. Raises `InputError` for pins that do not fit.

        A dim with a name that `dims` does not fix stays free, and has its formula in `dim_names`.
        What one input's pin gives to a dim of the model also holds in the inputs without a pin.
        `examples` are shapes by position. Each pins its input, unless that has a pin of its own,
        but for the dims that are bounded or differ between buckets.
        """
        own = self._written(inputs)
        self._check_dim_names(inputs)
        renamed = _renamed(inputs, own)
        for index, shape in (examples or {}).items():
            own.setdefault(index, self._from_example(inputs[index], shape, renamed))
        pinned = {index: self._pin(inputs[index], shape) for index, shape in own.items()}
        agreed = _agreed_sizes(pinned.values())
        shared = {name: size for name, size in agreed.items() if name not in self.max_dims}
        return tuple(
            filled(filled(pinned[index], renamed), self.dims)
            if index in pinned
            else filled(filled(spec, renamed), {**shared, **self.dims})
            for index, spec in enumerate(inputs)
        )

    def by_position(self, inputs: Sequence[Port]) -> dict[int, Shape]:
        """The numbers in `shapes`, by position in `inputs`. A dim with a name is None here."""
        return {
            index: tuple(None if isinstance(size, str) else size for size in shape)
            for index, shape in self._written(inputs).items()
        }

    def bounds(self, pinned: Sequence[Port]) -> dict[str, Bound]:
        """The range of each bounded name in the free dims of `pinned`, which `apply` gave."""
        least: dict[str, int] = {}
        for formula in (formula for spec in pinned for formula in spec.free_dims.values()):
            for name in self._parts(formula) & self.max_dims.keys():
                needed = -(size_of(formula, {name: 0}) or 0)
                least[name] = max(least.get(name, 1), self.min_dims.get(name, 1), needed)
        for name, size in least.items():
            if size > self.max_dims[name]:
                raise InputError(f"the bound of {name!r} must be at least {size} for these shapes")
        return {name: Bound(least[name], self.max_dims[name]) for name in sorted(least)}

    def _parts(self, formula: str) -> set[str]:
        return parts_of(formula, {*self.dims, *self.max_dims})

    def _written(self, inputs: Sequence[Port]) -> dict[int, tuple[Size, ...]]:
        found: dict[int, tuple[Size, ...]] = {}
        for key, shape in self.shapes.items():
            index = position_of(key, inputs)
            if found.setdefault(index, tuple(shape)) != tuple(shape):
                raise InputError(
                    f"input {inputs[index].name!r} is pinned twice, "
                    f"to {list(found[index])} and to {list(shape)}"
                )
        return found

    def _from_example(self, spec: Port, shape: Sequence[int], renamed: Iterable[str]) -> Shape:
        varying = {*self.max_dims, *self.bucketed, *renamed}
        free = {axis for axis, name in spec.free_dims.items() if self._parts(name) & varying}
        return tuple(None if axis in free else size for axis, size in enumerate(shape))

    def _check_dim_names(self, inputs: Sequence[Port]) -> None:
        names = dict.fromkeys(name for spec in inputs for name in spec.dim_names if name)
        known = {*names, *(part for name in names for part in names_in(name))}
        for name in self.model_dims:
            if name not in known:
                real = f"its dims are {_listed(names)}" if names else "pin its inputs by shape"
                raise InputError(f"the model has no dim named {name!r}; {real}")

    def _pin(self, spec: Port, shape: tuple[Size, ...]) -> Port:
        if not spec.is_tensor:
            raise InputError(f"input {spec.name!r} is not a tensor, so it has no shape to pin")
        declared = (None,) * len(shape) if spec.shape is None else spec.shape
        if len(declared) != len(shape):
            raise InputError(
                f"input {spec.name!r} has rank {len(declared)}, {spec.describe_shape()}, "
                f"but its pin {list(shape)} has rank {len(shape)}"
            )
        sizes, names = list(declared), [spec.dim_name(axis) for axis in range(len(shape))]
        for axis, written in enumerate(shape):
            if written is None:
                continue
            size = substituted(written, self.dims) if isinstance(written, str) else written
            self._check_dim(spec, axis, sizes[axis], size)
            if isinstance(size, str):
                names[axis] = size
            else:
                sizes[axis] = checked_size(f"dim {written!r} of input {spec.name!r}", size)
        return replace(spec, shape=tuple(sizes), dim_names=tuple(names) if any(names) else ())

    def _check_dim(self, spec: Port, axis: int, fixed: int | None, size: int | str) -> None:
        if fixed not in (None, size):
            raise InputError(
                f"input {spec.name!r} is {spec.describe_shape()}: "
                f"the model fixes dim {axis} at {fixed}, so it cannot be {size!r}"
            )
        name = spec.dim_name(axis)
        if name and self.dims.get(name, size) != size and name not in self.names:
            raise InputError(
                f"dim {name!r} is pinned to {self.dims[name]}, "
                f"but the shape of input {spec.name!r} makes it {size!r}"
            )


def position_of(key: object, inputs: Sequence[Port]) -> int:
    """The input that `key` means. A name wins over a position or `argN` spelled the same."""
    names = [spec.name for spec in inputs]
    if isinstance(key, str) and key in names:
        return names.index(key)
    digits = str(key).removeprefix("%").removeprefix("arg")
    if digits.isascii() and digits.isdigit() and int(digits) < len(inputs):
        return int(digits)
    real = f"its inputs are {_listed(names)}" if names else "it has no inputs"
    raise InputError(f"the model has no input {key!r}; {real}")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _renamed(inputs: Sequence[Port], written: Mapping[int, Sequence[Size]]) -> dict[str, str]:
    """The caller's formula for each dim name of the model that has just one in its place."""
    seen: dict[str, set[str]] = {}
    for index, shape in written.items():
        for name, size in zip(inputs[index].dim_names, shape, strict=False):
            if name and isinstance(size, str):
                seen.setdefault(name, set()).add(size)
    theirs = {part for sizes in seen.values() for size in sizes for part in parts_of(size, ())}
    return {k: sizes.pop() for k, sizes in seen.items() if len(sizes) == 1 and k not in theirs}


def _agreed_sizes(pinned: Iterable[Port]) -> dict[str, int]:
    """The size of each named dim on which the pinned inputs agree. Warns of the others."""
    seen: dict[str, dict[int, str]] = {}
    for spec in pinned:
        for name, size in zip(spec.dim_names, spec.shape or (), strict=False):
            if name and size is not None:
                seen.setdefault(name, {}).setdefault(size, spec.name)
    for name, sizes in seen.items():
        if len(sizes) > 1:
            uses = " and ".join(f"{size} in {owner!r}" for size, owner in sizes.items())
            warnings.warn(f"dim {name!r} is pinned to {uses}; each keeps its own", stacklevel=2)
    return {name: next(iter(sizes)) for name, sizes in seen.items() if len(sizes) == 1}


def filled(spec: Port, values: Mapping[str, int | str]) -> Port:
    """`spec` with the names of `values` replaced in its free dims."""
    if spec.shape is None:
        return spec
    shape, names = list(spec.shape), list(spec.dim_names)
    for axis, formula in spec.free_dims.items():
        size = substituted(formula, values)
        if isinstance(size, str):
            names[axis] = size
        else:
            shape[axis] = checked_size(f"dim {formula!r}", size)
    return replace(spec, shape=tuple(shape), dim_names=tuple(names))
