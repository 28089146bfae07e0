"""The large constants of finished modules, each value held once."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops, pass_runner
from torch_mlir_static.support.arrays import Array

_MIN_ELEMENTS = 32
"""Tools need smaller constants in sight: axes, shapes and zero points."""
_SAMPLE_BYTES = 64
_TOSA_ELEMENTS = {"f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64"}
_RESHAPE = """func.func @reshape() -> {new} {{
  %old = "tosa.const"() <{{values = dense_resource<__elided__> : {old}}}> : () -> {old}
  %shape = tosa.const_shape {{values = dense<{shape}> : tensor<{rank}xindex>}}
    : () -> !tosa.shape<{rank}>
  %new = tosa.reshape %old, %shape : ({old}, !tosa.shape<{rank}>) -> {new}
  return %new : {new}
}}"""


def constants_in(module: ir.Module) -> list[tuple[ir.Operation, ir.Attribute]]:
    found = ((op, literals.attribute_of(op)) for op in ops.walk(module))
    return [(op, value) for op, value in found if value is not None]


def assign(op: ir.Operation, value: ir.Attribute) -> None:
    op.attributes["value" if "value" in op.attributes else "values"] = value


@dataclass(frozen=True)
class Weight:
    """A constant's value, apart from any context."""

    data: Array
    """Its bytes."""
    type: str
    resource: str | None
    """Its name, unless it is dense."""

    @staticmethod
    def of(value: ir.Attribute) -> Weight | None:
        """None for what is small, a splat, boolean, or saved without its data."""
        is_dense = isinstance(value, ir.DenseElementsAttr)
        if (is_dense and value.is_splat) or math.prod(value.type.shape) < _MIN_ELEMENTS:
            return None
        if (array := literals.to_array(value)) is None or array.dtype == bool:
            return None
        return Weight(_bits(array), str(value.type), None if is_dense else _resource_name(value))

    def blank(self, context: ir.Context) -> ir.Attribute:
        """Zeros of the same type, which take no room."""
        type = ir.Type.parse(self.type, context)
        zero = np.zeros(self.data.size // math.prod(type.shape), np.uint8)
        return ir.DenseElementsAttr.get(zero, type=type, context=context)

    def to_attribute(self, context: ir.Context) -> ir.Attribute:
        type = ir.Type.parse(self.type, context)
        if self.resource is None:
            return ir.DenseElementsAttr.get(self.data, type=type, context=context)
        width = self.data.size // math.prod(type.shape)
        return ir.DenseResourceElementsAttr.get_from_buffer(
            self.data, self.resource, type, alignment=width, context=context
        )


class Pool:
    """Holds equal weights once, also those that came under different names."""

    def __init__(self, context: ir.Context) -> None:
        self._context = context
        self._arrays: dict[Hashable, list[Array]] = {}
        self._resources: dict[tuple[int, str], dict[str, ir.Attribute]] = {}
        """By their data and element type, then by their type."""

    def array(self, array: Array) -> Array:
        """Our copy of `array`: the same object for all that have its type and its bits."""
        bits = _bits(array)
        sample = bits[:: bits.size // _SAMPLE_BYTES + 1].tobytes()
        alike = self._arrays.setdefault((array.shape, array.dtype, sample), [])
        for known in alike:
            if np.array_equal(_bits(known), bits):
                return known
        alike.append(array.copy())
        return alike[-1]

    def attribute(self, weight: Weight) -> ir.Attribute:
        if weight.resource is None:  # The context keeps one of each.
            return weight.to_attribute(self._context)
        weight = replace(weight, data=self.array(weight.data))
        element = str(ir.Type.parse(weight.type, self._context).element_type)
        views = self._resources.setdefault((id(weight.data), element), {})
        if weight.type not in views:
            first = next(iter(views.values()), None)
            is_view = first is not None and element in _TOSA_ELEMENTS
            new = _reshaped(first, weight.type) if is_view else weight.to_attribute(self._context)
            views[weight.type] = new
        return views[weight.type]


def _reshaped(resource: ir.Attribute, type: str) -> ir.Attribute:
    """The same resource with another shape. The C API cannot make that, but TOSA's folder does."""
    shape = ir.Type.parse(type, resource.context).shape
    text = _RESHAPE.format(old=resource.type, new=type, shape=shape, rank=len(shape))
    module = ir.Module.parse(text, resource.context)
    assign(constants_in(module)[0][0], resource)
    pass_runner.run(module, "canonicalize", "sharing a weight")
    return constants_in(module)[0][1]


def _bits(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _resource_name(value: ir.Attribute) -> str:
    key = str(value).partition("<")[2].rpartition("> : ")[0]
    return str(ir.Attribute.parse(key, value.context).value) if key.startswith('"') else key
