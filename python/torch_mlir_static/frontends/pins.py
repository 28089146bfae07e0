"""The sizes that the caller fixes, and their application to a model's inputs."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Port
from torch_mlir_static.support.dim_names import names_in, size_of

MAX_SIZE = 2**63 - 1


@dataclass(frozen=True)
class Pins:
    shapes: Mapping[str | int, Sequence[int | None]] = field(default_factory=dict)
    dims: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.shapes, Mapping):
            raise InputError("input_shapes maps inputs to shapes, as in {'x': (1, 128)}")
        if not isinstance(self.dims, Mapping):
            raise InputError("dims maps names to sizes, as in {'batch': 1}")
        shapes = {key: _checked_shape(key, shape) for key, shape in self.shapes.items()}
        dims = {name: _checked_size(f"dim {name!r}", size) for name, size in self.dims.items()}
        object.__setattr__(self, "shapes", shapes)
        object.__setattr__(self, "dims", dims)

    def apply(self, inputs: Sequence[Port]) -> tuple[Port, ...]:
        """`inputs` with the pins filled in. Raises `InputError` for pins that do not fit.

        A size that one input's pin gives to a named dim also holds in the inputs without a pin.
        """
        own = self.by_position(inputs)
        self._check_dim_names(inputs)
        pinned = {index: self._pin(inputs[index], shape) for index, shape in own.items()}
        shared = {**_agreed_sizes(pinned.values()), **self.dims}
        return tuple(
            _fill(pinned[index], self.dims) if index in pinned else _fill(spec, shared)
            for index, spec in enumerate(inputs)
        )

    def by_position(self, inputs: Sequence[Port]) -> dict[int, Shape]:
        """`shapes`, with each key turned into a position in `inputs`."""
        found: dict[int, Shape] = {}
        for key, shape in self.shapes.items():
            index = position_of(key, inputs)
            if found.setdefault(index, tuple(shape)) != tuple(shape):
                raise InputError(
                    f"input {inputs[index].name!r} is pinned twice, "
                    f"to {list(found[index])} and to {list(shape)}"
                )
        return found

    def _check_dim_names(self, inputs: Sequence[Port]) -> None:
        names = dict.fromkeys(name for spec in inputs for name in spec.dim_names if name)
        known = {*names, *(part for name in names for part in names_in(name))}
        for name in self.dims:
            if name not in known:
                real = f"its dims are {_listed(names)}" if names else "pin its inputs by shape"
                raise InputError(f"the model has no dim named {name!r}; {real}")

    def _pin(self, spec: Port, shape: Shape) -> Port:
        if not spec.is_tensor:
            raise InputError(f"input {spec.name!r} is not a tensor, so it has no shape to pin")
        declared = (None,) * len(shape) if spec.shape is None else spec.shape
        if len(declared) != len(shape):
            raise InputError(
                f"input {spec.name!r} has rank {len(declared)}, {spec.describe_shape()}, "
                f"but its pin {list(shape)} has rank {len(shape)}"
            )
        for axis, (fixed, size) in enumerate(zip(declared, shape, strict=True)):
            if size is not None and fixed not in (None, size):
                raise InputError(
                    f"input {spec.name!r} is {spec.describe_shape()}: "
                    f"the model fixes dim {axis} at {fixed}, so it cannot be {size}"
                )
            name = spec.dim_name(axis)
            if name and size is not None and self.dims.get(name, size) != size:
                raise InputError(
                    f"dim {name!r} is pinned to {self.dims[name]}, "
                    f"but the shape of input {spec.name!r} makes it {size}"
                )
        sizes = zip(declared, shape, strict=True)
        return replace(spec, shape=tuple(fixed if size is None else size for fixed, size in sizes))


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


def _checked_size(what: str, size: Any) -> int:
    try:
        number = operator.index(size)
    except TypeError:
        number = None
    if number is None or isinstance(size, bool):
        raise InputError(f"{what}: a size is a whole number, not {size!r}")
    if number < 0:
        raise InputError(f"{what}: a size cannot be negative, but {number} was given")
    if number > MAX_SIZE:
        raise InputError(f"{what}: the size {number} does not fit in 64 bits")
    return number


def _checked_shape(key: object, shape: object) -> Shape:
    if isinstance(shape, str | bytes | Mapping) or not isinstance(shape, Iterable):
        raise InputError(f"input {key!r}: a shape is a sequence such as (1, 128), not {shape!r}")
    return tuple(None if size is None else _checked_size(f"input {key!r}", size) for size in shape)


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


def _fill(spec: Port, sizes: Mapping[str, int]) -> Port:
    if spec.shape is None:
        return spec
    shape = tuple(
        _named_size(spec.dim_name(axis), sizes) if size is None else size
        for axis, size in enumerate(spec.shape)
    )
    return replace(spec, shape=shape)


def _named_size(name: str | None, sizes: Mapping[str, int]) -> int | None:
    size = size_of(name, sizes) if name else None
    return None if size is None else _checked_size(f"dim {name!r}", size)
