"""The arguments and results of an entry function, in any of the output types, as NumPy sees them.

The engines read memory as the types say, so every input is checked here first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes  # noqa: F401  (It gives NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.irtools.ops import entry_function
from torch_mlir_static.irtools.types import NUMPY_NAMES, Shape, TensorType, format_shape

Array = NDArray[Any]

_SIGNLESS = {"index": "int64", **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}}
_TORCH_SCALARS = {"!torch.int": "si64", "!torch.float": "f64", "!torch.bool": "i1"}


@dataclass(frozen=True)
class Port:
    """One argument or result."""

    shape: Shape | None
    element: str
    """As MLIR spells it."""
    is_tensor: bool = True

    @staticmethod
    def of(type: ir.Type) -> Port:
        if tensor := TensorType.of(type):
            return Port(tensor.shape, tensor.dtype or "unk")
        if isinstance(type, ir.RankedTensorType):
            shape = tuple(size if size >= 0 else None for size in type.shape)
            return Port(shape, str(type.element_type))
        return Port((), _TORCH_SCALARS.get(str(type), str(type)), is_tensor=False)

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
    arguments: tuple[Port, ...]
    results: tuple[Port, ...]

    @staticmethod
    def of(module: ir.Module) -> Signature:
        return Signature.of_function(entry_function(module))

    @staticmethod
    def of_function(function: ir.Operation) -> Signature:
        type = function.attributes["function_type"].value
        return Signature(tuple(map(Port.of, type.inputs)), tuple(map(Port.of, type.results)))

    def accept(self, inputs: Sequence[Any], names: Sequence[str] = ()) -> list[Array]:
        if len(inputs) != len(self.arguments):
            raise InputError(
                f"the module takes {len(self.arguments)} inputs, but {len(inputs)} were given"
            )
        labels = [repr(name) for name in names] or [str(n) for n in range(len(inputs))]
        return [
            port.accept(value, label)
            for port, value, label in zip(self.arguments, inputs, labels, strict=True)
        ]


def to_array(value: Any, what: str = "a value") -> Array:
    """A number, list, array or PyTorch tensor as a dense array, copied only where it must be."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().resolve_conj()
        if str(value.dtype) == "torch.bfloat16":  # PyTorch does not hand these to NumPy.
            value = value.float().numpy().astype(np.dtype("bfloat16"))
    try:
        array = np.asarray(value, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not an array: {error}") from None
    if array.dtype.kind in "OSU":
        raise InputError(f"{what} is not an array of numbers: it holds {array.dtype.name}")
    return array.astype(array.dtype.newbyteorder("=")) if array.dtype.byteorder == ">" else array


def with_sign_of(array: Array, dtype: np.dtype[Any]) -> Array:
    """`array` read as `dtype`, if both are integers of one width. Back ends drop the sign."""
    same_bits = {array.dtype.kind, dtype.kind} == {"i", "u"} and array.itemsize == dtype.itemsize
    return array.view(dtype) if same_bits else array
