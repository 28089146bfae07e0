"""Turns large constants into arguments, so that no engine spends time on compiling weights."""

import math

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops, signatures
from torch_mlir_static.support.arrays import Array

_MIN_ELEMENTS = 128
"""Lowerings need smaller constants in sight: axes, shapes and zero points."""


def hoist(module: ir.Module) -> list[Array]:
    """Append an argument to the entry function for each large constant, and give their values."""
    function = ops.entry_function(module)
    block = function.regions[0].blocks[0]
    arrays = []
    for op in ops.walk(module):
        value = literals.attribute_of(op)
        if value is None or getattr(value, "is_splat", False):
            continue
        if math.prod(value.type.shape) < _MIN_ELEMENTS:
            # Lowerings cannot look into a resource, and the one to LLVM hangs on a 0-d one.
            literals.make_dense(op)
        elif ops.function_of(op) == function:
            arrays.append(np.ascontiguousarray(literals.elements(value)))
            op.result.replace_all_uses_with(block.add_argument(op.result.type, op.location))
            op.erase()
    if arrays:
        signatures.match_body(function)
    if "arg_attrs" in function.attributes:
        del function.attributes["arg_attrs"]
    return arrays
