"""Between NumPy arrays and the attributes that hold tensors in IR."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import ml_dtypes  # noqa: F401  (It gives NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import native, ops, resources
from torch_mlir_static.ir.types import ELEMENT_TYPES, NUMPY_NAMES

MAX_DENSE_ELEMENTS = 4096
"""Larger tensors are passed to MLIR by reference."""

_NUMPY_NAMES = {**NUMPY_NAMES, **{f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)}}
_CONSTANTS = {
    "arith.constant": "value",
    "stablehlo.constant": "value",
    "torch.vtensor.literal": "value",
    "tosa.const": "values",
}


@cache
def element_type(dtype: np.dtype[Any]) -> str | None:
    """How the torch dialect spells `dtype`, if it has it."""
    return ELEMENT_TYPES.get(dtype.name)


@cache
def numpy_dtype(element: str | None) -> np.dtype[Any] | None:
    """The NumPy type of an element type, if it has one.

    The back ends' integers have no sign, and are read as signed.
    """
    name = _NUMPY_NAMES.get(element or "")
    return None if name is None else np.dtype(name)


def to_attribute(array: NDArray[Any], context: ir.Context, name: str = "weight") -> ir.Attribute:
    """A large `array` is not copied: the context keeps it alive, as a resource of this name."""
    element = element_type(array.dtype) or ""
    if array.size <= MAX_DENSE_ELEMENTS or array.dtype == bool:
        return to_dense(array, array.shape, element, context)
    type = _tensor_type(array.shape, element, context)
    return ir.DenseResourceElementsAttr.get_from_buffer(
        _raw(array), name, type, alignment=array.itemsize, context=context
    )


def to_dense(
    array: NDArray[Any], shape: Sequence[int], element: str, context: ir.Context
) -> ir.Attribute:
    """A copy of `array` as a tensor of this shape and element type. One element fills it."""
    type = _tensor_type(shape, element, context)
    return ir.DenseElementsAttr.get(_raw(array), type=type, context=context)


def to_array(attribute: ir.Attribute, dtype: np.dtype[Any] | None = None) -> NDArray[Any] | None:
    """A read-only view of a `dense` or `dense_resource` attribute; None if it was elided.

    `dtype` is by default that of its element type.
    """
    shape = attribute.type.shape
    if dtype is None:
        dtype = numpy_dtype(str(attribute.type.element_type))
    if dtype is None:
        return None
    if 0 in shape:
        return np.empty(shape, dtype)
    if not isinstance(attribute, ir.DenseElementsAttr):
        raw = _resource(attribute, dtype.itemsize * math.prod(shape))
        return None if raw is None else np.frombuffer(raw, dtype).reshape(shape)
    stored = () if attribute.is_splat else shape
    address = native.plugin.tmsRawElements(native.attribute_handle(attribute))
    raw = resources.view(address, dtype.itemsize * math.prod(stored), attribute)
    array = np.frombuffer(raw, np.uint8) != 0 if dtype == np.bool_ else np.frombuffer(raw, dtype)
    return np.broadcast_to(array.reshape(stored), shape)


def elements(attribute: ir.Attribute) -> NDArray[Any]:
    """`to_array`, for a caller that cannot do without. Of a splat it gives the one element."""
    array = to_array(attribute)
    if array is None:
        raise InputError(f"the constant {attribute} has no data: it was saved without weights")
    is_splat = array.size > 1 and not any(array.strides)
    return array[(0,) * array.ndim].reshape(()) if is_splat else array


def attribute_of(op: ir.Operation) -> ir.Attribute | None:
    """The elements of a tensor constant of any dialect."""
    value = op.attributes[_CONSTANTS[op.name]] if op.name in _CONSTANTS else None
    return value if value is not None and isinstance(value.type, ir.RankedTensorType) else None


def make_dense(op: ir.Operation) -> None:
    """If `op` is a constant in a resource, copy the elements into it. An elided one stays."""
    value = attribute_of(op)
    is_resource = value is not None and not isinstance(value, ir.DenseElementsAttr)
    if value is not None and is_resource and (array := to_array(value)) is not None:
        element = str(value.type.element_type)
        op.attributes[_CONSTANTS[op.name]] = to_dense(array, array.shape, element, op.context)


def read(value: ir.Value) -> NDArray[Any] | None:
    """The elements of `value`, if it is a `torch.vtensor.literal`."""
    op = ops.producer(value)
    if op is None or op.name != "torch.vtensor.literal":
        return None
    return to_array(op.attributes["value"])


def _tensor_type(shape: Sequence[int], element: str, context: ir.Context) -> ir.Type:
    unknown = ir.Location.unknown(context)
    return ir.RankedTensorType.get(list(shape), ir.Type.parse(element, context), loc=unknown)


def _raw(array: NDArray[Any]) -> NDArray[Any]:
    """The buffer protocol has no code for bfloat16 and its like."""
    flat = np.ascontiguousarray(array).reshape(-1)
    return flat if array.dtype == bool else flat.view(np.uint8)


def _resource(attribute: ir.Attribute, size: int) -> memoryview | None:
    holder = ir.Module.create(ir.Location.unknown(attribute.context))
    holder.operation.attributes["torch.blob"] = attribute
    return next((found.data for found in resources.of(holder) if len(found.data) == size), None)
