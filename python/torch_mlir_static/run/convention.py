"""Between the inputs and outputs of a source model and those of its compiled function.

The function may have narrower types, padding, and further arguments and results.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from torch_mlir_static.errors import GuardError, InputError
from torch_mlir_static.ir.types import ELEMENT_TYPES
from torch_mlir_static.program import Entry, Port
from torch_mlir_static.run.program import Resident
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.run.sizes import BoundedDims
from torch_mlir_static.support.arrays import Array, from_bytes, is_small, to_bytes, with_sign_of
from torch_mlir_static.support.coding import Coding

Filler = Callable[[tuple[int, ...], np.dtype[Any]], Array]
"""Makes the array of a shape and dtype into whose corner an input is copied."""


@dataclass(frozen=True)
class Results:
    """What one call gave, in the source model's types."""

    outputs: list[Array]
    """Without their padding."""
    padded: list[Array]
    state: dict[str, Array]
    fits: bool = True
    shapes: Sequence[tuple[int, ...]] = ()
    """What the module says of each output. Empty unless it is padded."""


class Convention:
    def __init__(self, entry: Entry, signature: Signature) -> None:
        self.entry, self.signature = entry, signature
        self.dims = BoundedDims(entry)
        self.inputs = tuple(map(_source_slot, entry.inputs, signature.arguments))
        """As the source model takes them."""
        self._labels = [repr(port.name) for port in entry.inputs]
        weights = weights_of(entry, signature)
        self._weights = [Resident(name, partial(weights.get, name)) for name in weights]

    def accept(self, values: Sequence[Any]) -> list[Array]:
        """`values` as arrays of the source model's types. Raises an `Error` unless they fit."""
        arrays = Signature(self.inputs, ()).accept(values, [p.name for p in self.entry.inputs])
        self.dims.sizes([array.shape for array in arrays])
        return arrays

    def holds(self, shapes: Sequence[tuple[int, ...] | None]) -> bool:
        """Whether `accept` takes these shapes. It is false where one is unknown."""
        known = [shape for shape in shapes if shape is not None]
        if len(known) != len(self.inputs) or not all(map(Slot.fits, self.inputs, known)):
            return False
        try:
            self.dims.sizes(known)
        except GuardError:
            return False
        return True

    def arguments(
        self, inputs: Sequence[Array], state: Mapping[str, Array], filler: Filler = np.zeros
    ) -> list[Array | Resident]:
        """All that the function takes, for inputs that `accept` gave."""
        entry, slots = self.entry, iter(self.signature.arguments)
        inputs = [_encoded(x, entry.input_codings.get(place)) for place, x in enumerate(inputs)]
        arguments: list[Array | Resident] = [
            _padded(narrowed(array, slot, f"input {label}"), slot, filler)
            for array, label, slot in zip(inputs, self._labels, slots, strict=False)
        ]
        arguments += [
            narrowed(state[name], next(slots), f"buffer {name!r}") for name in entry.state
        ]
        if entry.padding and entry.padding.sizes:
            sizes = self.dims.sizes([array.shape for array in inputs])
            arguments.append(np.array([sizes[name] for name in entry.padding.sizes], np.int32))
        return [*arguments, *self._weights]

    def results(self, raw: Sequence[Array]) -> Results:
        entry, arrays = self.entry, list(raw)
        for place, coding in entry.output_codings.items():
            arrays[place] = _decoded(arrays[place], coding, entry.result_dtypes[place])
        if len(arrays) == len(entry.result_dtypes):
            arrays = list(map(_widened, arrays, entry.result_dtypes))
        sizes = arrays.pop().tolist() if entry.padding and arrays[-1].ndim else []
        fits = bool(arrays.pop()) if entry.padding else True
        count = len(arrays) - len(entry.state)
        padded, state = arrays[:count], dict(zip(entry.state, arrays[count:], strict=True))
        if not entry.padding:
            return Results(padded, padded, state)
        remaining = iter(sizes)
        shapes = [tuple(next(remaining) for _ in array.shape) for array in padded]
        outputs = [array[corner(shape)] for array, shape in zip(padded, shapes, strict=True)]
        return Results([np.asarray(x, order="C") for x in outputs], padded, state, fits, shapes)

    def overflow(self) -> GuardError:
        """The error for a call whose `fits` is false."""
        data = self.entry.padding.data_bounds if self.entry.padding else {}
        bounds = {**data, **{name: bound.most for name, bound in self.entry.bounds.items()}}
        listed = ", ".join(f"{name} <= {most}" for name, most in bounds.items())
        return GuardError(
            "the module cannot hold this call: a size passes its bound, or breaks a constraint "
            "of the model" + (f". The bounds are {listed}" if listed else "")
        )


def weights_of(entry: Entry, signature: Signature) -> dict[str, Array]:
    """The external weights, in the types that the function takes."""
    slots = signature.arguments[len(signature.arguments) - len(entry.weights) :]
    return {
        name: narrowed(np.asarray(array, order="C"), slot, f"weight {name!r}")
        for (name, array), slot in zip(entry.weights.items(), slots, strict=True)
    }


def corner(shape: Sequence[int]) -> tuple[Any, ...]:
    """The index of the true values in a padded array."""
    return (*map(slice, shape), ...)


def narrowed(array: Array, slot: Slot, what: str) -> Array:
    """`array` in the type of `slot`. Raises `InputError` for a value that the type lacks."""
    dtype = slot.dtype
    if is_small(array.dtype) and dtype == np.int8:
        return to_bytes(array)
    if array.itemsize == dtype.itemsize:
        return array
    with np.errstate(over="ignore"):
        result = array.astype(dtype)
    lost = result != array if dtype.kind in "iu" else np.isinf(result) & np.isfinite(array)
    if lost.any():
        raise InputError(
            f"{what} holds {array[lost][0]}, which does not fit in {dtype.name}, "
            "the type that the module takes"
        )
    return result


def _source_slot(port: Port, slot: Slot) -> Slot:
    if not port.is_tensor or port.dtype not in ELEMENT_TYPES:
        return slot
    declared = port.shape if port.free_dims else slot.shape
    return Slot(declared, ELEMENT_TYPES[port.dtype])


def _padded(array: Array, slot: Slot, filler: Filler) -> Array:
    if slot.fits(array.shape):
        return array
    full = filler(tuple(size or 0 for size in slot.shape or ()), array.dtype)
    full[corner(array.shape)] = array
    return full


def _encoded(array: Array, coding: Coding | None) -> Array:
    """An input of int8 or uint8 holds codes already."""
    if coding is None:
        return array
    return (Coding.of_integers(array.dtype) if array.dtype.kind in "iu" else coding).encode(array)


def _decoded(codes: Array, coding: Coding, name: str | None) -> Array:
    dtype = np.dtype(name)
    return (Coding.of_integers(dtype) if dtype.kind in "iu" else coding).decode(codes).astype(dtype)


def _widened(array: Array, name: str | None) -> Array:
    if name is None:
        return array
    dtype = np.dtype(name)
    if is_small(dtype) and array.dtype == np.int8:
        return from_bytes(array, dtype)
    return array.astype(dtype) if dtype.itemsize > array.itemsize else with_sign_of(array, dtype)
