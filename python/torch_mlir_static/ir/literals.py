"""Between NumPy arrays and the attributes that hold tensors in IR."""

from __future__ import annotations

import binascii
import re
from functools import cache
from typing import Any

import ml_dtypes  # noqa: F401  (It gives NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import ELEMENT_TYPES, NUMPY_NAMES

MAX_DENSE_ELEMENTS = 4096
"""Larger tensors are passed to MLIR by reference."""

_ELEMENTS = {
    **ELEMENT_TYPES,
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e4m3fnuz": "f8E4M3FNUZ",
    "float8_e5m2": "f8E5M2",
    "float8_e5m2fnuz": "f8E5M2FNUZ",
    "int4": "si4",
    "uint4": "ui4",
}
_BLOB = re.compile(rb'dialect_resources.*?"0x', re.DOTALL)
_ALIGNMENT_DIGITS = 8


@cache
def element_type(dtype: np.dtype[Any]) -> str | None:
    """How the torch dialect spells `dtype`, if it has it."""
    return _ELEMENTS.get(dtype.name)


@cache
def numpy_dtype(element: str | None) -> np.dtype[Any] | None:
    """The NumPy type to compute with, for the element types that PyTorch computes with."""
    name = NUMPY_NAMES.get(element or "")
    return None if name is None else np.dtype(name)


def to_attribute(array: NDArray[Any], context: ir.Context, name: str = "weight") -> ir.Attribute:
    """A large `array` is not copied: the context keeps it alive, as a resource of this name."""
    element = ir.Type.parse(element_type(array.dtype), context)
    type = ir.RankedTensorType.get(list(array.shape), element, loc=ir.Location.unknown(context))
    flat = np.ascontiguousarray(array).reshape(-1)
    if array.dtype == bool:
        return ir.DenseElementsAttr.get(flat, type=type, context=context)
    raw = flat.view(np.uint8)  # The buffer protocol has no code for bfloat16 and its like.
    if array.size <= MAX_DENSE_ELEMENTS:
        return ir.DenseElementsAttr.get(raw, type=type, context=context)
    return ir.DenseResourceElementsAttr.get_from_buffer(
        raw, name, type, alignment=array.itemsize, context=context
    )


def to_array(attribute: ir.Attribute, dtype: np.dtype[Any] | None = None) -> NDArray[Any] | None:
    """The elements of a `dense` or `dense_resource` attribute; None if they were elided.

    `dtype` is for an element type that the torch dialect lacks, such as a signless integer.
    """
    shape = attribute.type.shape
    if dtype is None:
        dtype = numpy_dtype(str(attribute.type.element_type))
    if dtype is None:
        return None
    if 0 in shape:
        return np.empty(shape, dtype)
    if isinstance(attribute, ir.DenseElementsAttr):
        if attribute.is_splat and dtype.kind != "c":
            return np.broadcast_to(_scalar(attribute.get_splat_value(), dtype), shape)
        if dtype.kind in "biuf":
            return np.asarray(attribute).astype(dtype, copy=False)
        return _from_text(attribute, dtype)
    raw = _blob(attribute)
    if raw is None or len(raw) != dtype.itemsize * np.prod(shape, dtype=object):
        return None
    return np.frombuffer(raw, dtype).reshape(shape)


def read(value: ir.Value) -> NDArray[Any] | None:
    """The elements of `value`, if it is a `torch.vtensor.literal`."""
    op = ops.producer(value)
    if op is None or op.name != "torch.vtensor.literal":
        return None
    return to_array(op.attributes["value"])


def _scalar(attribute: ir.Attribute, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.array(attribute.value).astype(dtype)


def _from_text(attribute: ir.Attribute, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """bfloat16 and complex have no buffer format. Their text is decimals, or bits in hex."""
    text = str(attribute).partition("<")[2].partition(">")[0]
    if text.startswith('"0x'):
        return np.frombuffer(bytes.fromhex(text[3:-1]), dtype).reshape(attribute.type.shape)
    if dtype.kind == "c":
        return None
    numbers = [
        np.uint16(int(word, 16)).view(dtype) if word.startswith("0x") else float(word)
        for word in re.findall(r"[^\[\], ]+", text)
    ]
    return np.array(numbers, dtype).reshape(attribute.type.shape)


def _blob(attribute: ir.Attribute) -> bytes | None:
    """The bindings cannot read a resource, but a module that names one prints it."""
    holder = ir.Module.create(ir.Location.unknown(attribute.context))
    holder.operation.attributes["torch.blob"] = attribute
    text = holder.operation.get_asm(binary=True, assume_verified=True)
    if not (match := _BLOB.search(text)):
        return None
    return binascii.a2b_hex(memoryview(text)[match.end() + _ALIGNMENT_DIGITS : text.rindex(b'"')])
