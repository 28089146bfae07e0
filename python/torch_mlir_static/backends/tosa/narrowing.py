"""TOSA 1.0 has no 64-bit types: i64 becomes i32 and f64 becomes f32, in the ports too."""

from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.origins import source_of
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.derived import narrowing_guards
from torch_mlir_static.ir import literals, ops, signatures
from torch_mlir_static.program import Program
from torch_mlir_static.support.arrays import Array

_NARROWER = {"i64": "i32", "f64": "f32"}
_ASSUMPTIONS = {
    "i64": "every int64 value that the model computes fits in int32",
    "f64": "float32 is precise enough for every float64 value",
}
_MOVES = {
    f"tosa.{name}" for name in ("reshape", "tile", "transpose", "slice", "reverse", "identity")
}
_COMPARISONS = {"tosa.greater", "tosa.greater_equal", "tosa.equal"}
_PICKS = {"tosa.select", "tosa.pad", "tosa.concat", "tosa.maximum", "tosa.minimum", "func.return"}


def narrow(program: Program) -> None:
    """Retype the module in place, and add what that assumes to the guards."""
    narrowed: set[str] = set()
    types: dict[ir.Type, ir.Type | None] = {}
    for op in ops.walk(program.module):
        for value in (*op.results, *ops.block_arguments(op)):
            if value.type not in types:
                types[value.type] = _narrower(value.type)
            if (type := types[value.type]) is not None:
                narrowed.add(str(value.type.element_type))
                if op.name == "tosa.const":
                    op.attributes["values"] = _narrow_constant(op, type)
                value.set_type(type)
    for function in ops.functions(program.module):
        signatures.match_body(function)
    for entry in program.entries:
        inner = [Guard("narrowing", "model", _ASSUMPTIONS[dtype]) for dtype in sorted(narrowed)]
        entry.guards = entry.guards.extended([*narrowing_guards(entry.guards), *inner])


def _narrower(type: ir.Type) -> ir.Type | None:
    if not isinstance(type, ir.RankedTensorType) or str(type.element_type) not in _NARROWER:
        return None
    element = ir.Type.parse(_NARROWER[str(type.element_type)], type.context)
    return ir.RankedTensorType.get(type.shape, element, loc=ir.Location.unknown(type.context))


def _narrow_constant(op: ir.Operation, type: ir.Type) -> ir.Attribute:
    wide = literals.elements(op.attributes["values"])
    dtype = np.dtype(literals.numpy_dtype(str(type.element_type)))
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    is_outside = ((wide < limits.min) | (wide > limits.max)) & np.isfinite(wide)
    if is_outside.any():
        for number in wide[is_outside].min(), wide[is_outside].max():
            _check_is_infinity(op.result, number, dtype)
        wide = np.where(is_outside, wide.clip(limits.min, limits.max), wide)
    if dtype.kind == "f" and wide.size == 1:  # It keeps a divisor or a logarithm from zero.
        wide = np.where(abs(wide) < limits.tiny, np.sign(wide) * limits.tiny, wide)
    return literals.to_dense(wide.astype(dtype), type.shape, str(type.element_type), op.context)


def _check_is_infinity(value: ir.Value, number: Array, dtype: np.dtype[Any]) -> None:
    """Raise `LoweringError` unless the limit of `dtype` serves each user as well as `number`.

    That is so in a comparison, and as a bound that no narrow value reaches. A number at the limit
    of its own type is also a filler, and as a float it may be computed with.
    """
    is_float = dtype.kind == "f"
    is_extreme = abs(float(number)) >= (1e300 if is_float else 2.0**62)
    harmless = {*_COMPARISONS, "tosa.minimum" if number > 0 else "tosa.maximum"}
    for use in value.uses:
        user = use.owner.operation
        if user.name in _MOVES:
            _check_is_infinity(user.result, number, dtype)
        elif not (user.name in harmless or (is_extreme and (is_float or user.name in _PICKS))):
            raise LoweringError(
                f"{source_of(user)}: the constant {number} does not fit in {dtype.name}, "
                f"and TOSA 1.0 has no wider type"
            )
