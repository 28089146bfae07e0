"""The element types that PyTorch does not compute with, and the types that carry them in IR.

The sweep's facts keep the true type. In IR a small float is an f32 of the same value, a small
integer an int8 of the same value, and a wide unsigned integer the signed one of the same bits.
So an operator that only moves elements, or that wraps around, needs no rule for them.
"""

from typing import TypeVar

from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import SMALL_FLOATS, SMALL_INTEGERS
from torch_mlir_static.rewrite.tensor import WIDE_UNSIGNED_CODES
from torch_mlir_static.support.arrays import Array

SMALL = (*SMALL_FLOATS, *SMALL_INTEGERS)
UNSIGNED = {f"ui{bits}": f"si{bits}" for bits in (16, 32, 64)}
CARRIERS = {
    **dict.fromkeys(SMALL_FLOATS, "f32"),
    **dict.fromkeys(SMALL_INTEGERS, "si8"),
    **UNSIGNED,
}

PORT_CODES = {
    **{"f8E5M2": 23, "f8E4M3FN": 24, "f8E5M2FNUZ": 25, "f8E4M3FNUZ": 26},
    **WIDE_UNSIGNED_CODES,
    **{"ui4": 33, "si4": 40},
}
"""PyTorch's `ScalarType` for the carried types that a port keeps. The others pass as bytes."""

ENCODE, DECODE = "torch_static.Encode", "torch_static.Decode"
"""Operators of our own, from a carried type to its `stored` one and back."""
LOGICAL_SHIFT = "torch_static.LogicalShift"
"""Another: a shift to the right that fills with zeros, whatever the carrier's sign."""

Element = TypeVar("Element", str, str | None)


def carrier(dtype: Element) -> Element:
    return CARRIERS.get(dtype or "", dtype)


def stored(dtype: str) -> str:
    """The type that weights are kept in. A small float is then its bits, in one byte."""
    return "si8" if dtype in SMALL else carrier(dtype)


def carried(array: Array) -> Array:
    dtype = CARRIERS.get(literals.element_type(array.dtype) or "")
    return array.astype(literals.numpy_dtype(dtype)) if dtype else array


def passes_as_bytes(dtype: str | None) -> bool:
    return dtype in SMALL and dtype not in PORT_CODES
