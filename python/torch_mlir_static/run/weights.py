"""Turns large constants into arguments, so that no engine spends time on compiling weights."""

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.run.signature import Slot
from torch_mlir_static.support.arrays import Array

_VALUE_ATTRIBUTES = {
    "arith.constant": "value",
    "stablehlo.constant": "value",
    "tosa.const": "values",
}
_MIN_ELEMENTS = 128
"""Lowerings need smaller constants in sight: axes, shapes and zero points."""


def hoist(module: ir.Module) -> list[Array]:
    """Append an argument to the entry function for each large constant, and give their values."""
    _inline_small_resources(module)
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
    value = op.attributes[_VALUE_ATTRIBUTES[op.name]]
    if not isinstance(type, ir.RankedTensorType) or np.prod(type.shape) < _MIN_ELEMENTS:
        return None
    return None if getattr(value, "is_splat", False) else _elements(value)


def _inline_small_resources(module: ir.Module) -> None:
    """Lowerings cannot look into a resource, and the one to LLVM hangs on a 0-d one."""
    for op in ops.walk(module):
        name = _VALUE_ATTRIBUTES.get(op.name)
        if name is None or not isinstance(op.result.type, ir.RankedTensorType):
            continue
        value = op.attributes[name]
        is_small = np.prod(op.result.type.shape) < _MIN_ELEMENTS
        if is_small and not isinstance(value, ir.DenseElementsAttr):
            data = _elements(value).reshape(-1)
            data = data if data.dtype == bool else data.view(np.uint8)
            op.attributes[name] = ir.DenseElementsAttr.get(
                data, type=value.type, context=module.context
            )


def _elements(value: ir.Attribute) -> Array:
    array = literals.to_array(value, Slot.of(value.type).dtype)
    if array is None:
        raise ValueError(f"the constant {value} has no data: the file was saved without weights")
    return array
