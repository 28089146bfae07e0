"""What the sweep knows of a value."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import carriers
from torch_mlir_static.frontends.onnx.infer.sizes import (
    Size,
    Symbolic,
    unknown_number,
    unknown_size,
)
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import TensorType

Array = NDArray[Any]
Sizes = tuple[Size, ...]

MAX_PARTLY_KNOWN = 64
"""Tensors up to this many elements are followed element by element, as shapes need."""


@dataclass(frozen=True, eq=False)
class Known:
    """A tensor."""

    dtype: str | None
    """As the torch dialect spells it."""
    shape: Sizes | None
    data: Array | None = None
    """The elements. If only some are known, an array of objects in which the rest are Symbolic."""

    @staticmethod
    def holding(array: Array) -> Known:
        return Known(literals.element_type(array.dtype), array.shape, array)

    @staticmethod
    def of_type(type: TensorType) -> Known:
        if type.shape is None:
            return Known(type.dtype, None)
        sizes = (unknown_size() if size is None else size for size in type.shape)
        return Known(type.dtype, tuple(sizes))

    @property
    def type(self) -> TensorType:
        """In IR, where another type may carry the elements."""
        dtype = carriers.carrier(self.dtype)
        if self.shape is None:
            return TensorType(None, dtype)
        return TensorType(tuple(s if isinstance(s, int) else None for s in self.shape), dtype)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        if self.shape is None:
            return None
        sizes = tuple(size for size in self.shape if isinstance(size, int))
        return sizes if len(sizes) == len(self.shape) else None

    @property
    def count(self) -> float:
        """The number of elements; infinite where it is not known."""
        shape = self.static_shape
        return math.inf if shape is None else math.prod(shape)

    @property
    def constant(self) -> Array | None:
        """The elements, if all are known."""
        return None if self.data is None or self.data.dtype == object else self.data

    @property
    def is_integer(self) -> bool:
        return (self.dtype or "").startswith(("si", "ui"))

    def with_unknown_elements(self) -> Known:
        """This tensor with a symbol for each element, if it is small and may become a shape."""
        shape = self.static_shape
        if self.data is not None or shape is None or len(shape) > 1:
            return self
        if self.dtype not in ("si64", "si32", "i1") or self.count > MAX_PARTLY_KNOWN:
            return self
        elements = [unknown_number() for _ in range(math.prod(shape))]
        return replace(self, data=np.array(elements, object).reshape(shape))

    def join(self, other: Known) -> Known:
        """What holds for a value that is either of the two."""
        dtype = self.dtype if self.dtype == other.dtype else None
        if self.shape is None or other.shape is None or len(self.shape) != len(other.shape):
            return Known(dtype, None)
        pairs = zip(self.shape, other.shape, strict=True)
        return Known(dtype, tuple(a if a == b else unknown_size() for a, b in pairs))


@dataclass(frozen=True, eq=False)
class Items:
    """A sequence of known length."""

    values: tuple[ir.Value, ...]


class Opaque:
    """Anything else, such as a sequence of unknown length."""


Fact = Known | Items | Opaque | None
"""None is an operand that was left out."""


def fact_of_type(type: ir.Type) -> Fact:
    if tensor := TensorType.of(type):
        return Known.of_type(tensor).with_unknown_elements()
    return None if str(type) == "!torch.none" else Opaque()


def is_partly_known(array: Array) -> bool:
    return array.dtype == object and any(isinstance(item, Symbolic) for item in array.flat)
