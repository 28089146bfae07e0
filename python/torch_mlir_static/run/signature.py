"""The arguments and results of an entry function, in any of the output types, as NumPy sees them.

The engines read memory as the types say, so every input is checked here first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir.ops import entry_function
from torch_mlir_static.ir.types import NUMPY_NAMES, Shape, TensorType, format_shape
from torch_mlir_static.support.arrays import Array, is_small, to_array, with_sign_of

_SIGNLESS = {"index": "int64", **{f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)}}
_TORCH_SCALARS = {"!torch.int": "si64", "!torch.float": "f64", "!torch.bool": "i1"}


@dataclass(frozen=True)
class Slot:
    """One argument or result."""

    shape: Shape | None
    element: str
    """As MLIR spells it."""
    is_tensor: bool = True

    @staticmethod
    def of(type: ir.Type) -> Slot:
        if tensor := TensorType.of(type):
            return Slot(tensor.shape, tensor.dtype or "unk")
        if isinstance(type, ir.RankedTensorType):
            shape = tuple(size if size >= 0 else None for size in type.shape)
            return Slot(shape, str(type.element_type))
        return Slot((), _TORCH_SCALARS.get(str(type), str(type)), is_tensor=False)

    @property
    def dtype(self) -> np.dtype[Any]:
        name = NUMPY_NAMES.get(self.element) or _SIGNLESS.get(self.element)
        if name is None:
            raise InputError(f"cannot pass a value of type {self.element} to or from a module")
        return np.dtype(name)

    def fits(self, shape: tuple[int, ...]) -> bool:
        if self.shape is None:
            return True
        return len(shape) == len(self.shape) and all(
            wanted in (None, size) for wanted, size in zip(self.shape, shape, strict=True)
        )

    def accept(self, value: Any, name: str) -> Array:
        """`value` as the array that this argument takes, or `InputError`."""
        array = to_array(value, f"input {name}")
        if not hasattr(value, "dtype"):  # Python's numbers and lists have no width of their own.
            converted = array.astype(self.dtype)
            if np.array_equal(converted, array) or self.dtype.kind in "fV":
                array = converted
        if array.dtype == "V1" and is_small(self.dtype):  # So NumPy saves a small type.
            array = array.view(self.dtype)
        if self.element in _SIGNLESS:
            array = with_sign_of(array, self.dtype)
        if array.dtype != self.dtype or not self.fits(array.shape):
            raise InputError(
                f"input {name} must be {self.dtype.name}{format_shape(self.shape)}, "
                f"but is {array.dtype.name}{format_shape(array.shape)}"
            )
        return array


@dataclass(frozen=True)
class Signature:
    arguments: tuple[Slot, ...]
    results: tuple[Slot, ...]

    @staticmethod
    def of(module: ir.Module) -> Signature:
        return Signature.of_function(entry_function(module))

    @staticmethod
    def of_function(function: ir.Operation) -> Signature:
        type = function.attributes["function_type"].value
        return Signature(tuple(map(Slot.of, type.inputs)), tuple(map(Slot.of, type.results)))

    def check_count(self, inputs: Sequence[Any]) -> None:
        if len(inputs) != len(self.arguments):
            raise InputError(
                f"the module takes {len(self.arguments)} inputs, but {len(inputs)} were given"
            )

    def accept(self, inputs: Sequence[Any], names: Sequence[str] = ()) -> list[Array]:
        self.check_count(inputs)
        labels = [repr(name) for name in names] or [str(n) for n in range(len(inputs))]
        return [
            port.accept(value, label)
            for port, value, label in zip(self.arguments, inputs, labels, strict=True)
        ]
