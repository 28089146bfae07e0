"""Turns large constants into arguments, so that no engine spends time on compiling weights."""

import binascii

import numpy as np
from torch_mlir import ir

from torch_mlir_static.irtools import ops
from torch_mlir_static.run.signature import Array, Port

_VALUE_ATTRIBUTES = {
    "arith.constant": "value",
    "stablehlo.constant": "value",
    "tosa.const": "values",
}
_MIN_ELEMENTS = 128
"""Lowerings need smaller constants in sight: axes, shapes and zero points."""


def hoist(module: ir.Module) -> list[Array]:
    """Append an argument to the entry function for each large constant, and give their values."""
    function = ops.entry_function(module)
    block = function.regions[0].blocks[0]
    arrays = []
    for op in ops.walk(function):
        if op.name in _VALUE_ATTRIBUTES and (array := _large_value(op)) is not None:
            arrays.append(array)
            op.result.replace_all_uses_with(block.add_argument(op.result.type, op.location))
            op.erase()
    with module.context:
        results = function.attributes["function_type"].value.results
        type = ir.FunctionType.get([argument.type for argument in block.arguments], results)
        function.attributes["function_type"] = ir.TypeAttr.get(type)
    if "arg_attrs" in function.attributes:
        del function.attributes["arg_attrs"]
    return arrays


def _large_value(op: ir.Operation) -> Array | None:
    type = op.result.type
    if not isinstance(type, ir.RankedTensorType) or np.prod(type.shape) < _MIN_ELEMENTS:
        return None
    dtype = Port.of(type).dtype
    value = op.attributes[_VALUE_ATTRIBUTES[op.name]]
    if isinstance(value, ir.DenseElementsAttr):
        if value.is_splat:
            return None
        if dtype.kind in "biuf":
            return np.asarray(value).view(dtype)
    return np.frombuffer(_printed_bytes(op, value), dtype).reshape(type.shape)


def _printed_bytes(op: ir.Operation, value: ir.Attribute) -> bytes:
    """The bindings show resources and bf16 only as the hex text of an op that has no parent."""
    copy = op.clone(ip=False).operation
    text = copy.get_asm(binary=True, assume_verified=True)
    copy.erase()
    start = text.find(b'"0x')
    if start < 0:
        raise ValueError(f"the constant {value} has no data: the file was saved without weights")
    start += len('"0x')
    if not isinstance(value, ir.DenseElementsAttr):
        start += 8  # A resource starts with its alignment, in four bytes.
    return binascii.a2b_hex(memoryview(text)[start : text.index(b'"', start)])
