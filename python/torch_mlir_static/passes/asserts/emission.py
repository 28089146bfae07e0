"""Conditions as torch-dialect IR."""

from typing import Any

from torch_mlir import ir

from torch_mlir_static.guards.expressions import Expr, UnreadableError
from torch_mlir_static.ir.builder import Builder

INT, FLOAT, BOOL = "!torch.int", "!torch.float", "!torch.bool"

_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_INT_OPS = {
    "+": "aten.add.int",
    "-": "aten.sub.int",
    "*": "aten.mul.int",
    "//": "aten.floordiv.int",
    "min": "prim.min.int",
    "max": "prim.max.int",
}
_FLOAT_OPS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


def emit_assert(builder: Builder, condition: Any, message: str) -> None:
    """Create a `torch.runtime.assert`. The leaves of `condition` are IR values and numbers."""
    value = _as(builder, emit(builder, condition), BOOL)
    text = ir.StringAttr.get(message, value.context)
    builder.create("torch.runtime.assert", [], [value], {"message": text})


def emit(builder: Builder, tree: Any) -> ir.Value:
    """The value of an expression, with Python's semantics, in ops that lower to `arith`."""
    if not isinstance(tree, Expr):
        return builder.value(tree)
    if tree.name == "size":
        shape, dim = tree.operands
        return builder.op("aten.size.int", INT, shape.operands[0], dim)
    return _apply(builder, tree.name or "", *(emit(builder, item) for item in tree.operands))


def _apply(builder: Builder, name: str, *operands: Any) -> ir.Value:
    values = [builder.value(operand) for operand in operands]
    if name in ("and", "or"):
        return builder.op(f"aten.__{name}__.bool", BOOL, *(_as(builder, v, BOOL) for v in values))
    if name == "not":
        return builder.op("aten.ne.bool", BOOL, _as(builder, values[0], BOOL), True)
    if name in ("/", "float", "sqrt") or any(str(value.type) == FLOAT for value in values):
        return _on_floats(builder, name, *(_as(builder, value, FLOAT) for value in values))
    return _on_ints(builder, name, *(_as(builder, value, INT) for value in values))


def _on_ints(builder: Builder, name: str, *values: ir.Value) -> ir.Value:
    if name in _COMPARISONS:
        return builder.op(f"aten.{_COMPARISONS[name]}.int", BOOL, *values)
    if name in _INT_OPS:
        return builder.op(_INT_OPS[name], INT, *values)
    if name == "%":  # torch-mlir lowers remainder.int with C's sign rule.
        multiple = _apply(builder, "*", _apply(builder, "//", *values), values[1])
        return _apply(builder, "-", values[0], multiple)
    if name == "abs":
        return _apply(builder, "max", values[0], _apply(builder, "-", 0, values[0]))
    if name in ("floor", "ceil", "trunc", "round"):
        return values[0]
    raise UnreadableError(name)


def _on_floats(builder: Builder, name: str, *values: ir.Value) -> ir.Value:
    if name in _FLOAT_OPS:
        return builder.op(f"aten.{_FLOAT_OPS[name]}.float", FLOAT, *values)
    if name in ("==", ">", ">="):
        return builder.op(f"aten.{_COMPARISONS[name]}.float", BOOL, *values)
    match name:
        case "<" | "<=":
            return _on_floats(builder, name.replace("<", ">"), *reversed(values))
        case "!=":
            return _apply(builder, "not", _on_floats(builder, "==", *values))
        case "float":
            return values[0]
        case "ceil":
            return builder.op("aten.ceil.float", INT, *values)
        case "floor":
            return _apply(
                builder, "-", 0, _apply(builder, "ceil", _apply(builder, "-", 0, *values))
            )
        case "trunc":
            above = _apply(builder, "max", _apply(builder, "floor", *values), 0)
            below = _apply(builder, "min", _apply(builder, "ceil", *values), 0)
            return _apply(builder, "+", above, below)
        case "//":
            return _as(builder, _apply(builder, "floor", _apply(builder, "/", *values)), FLOAT)
        case "round":
            return _apply(builder, "floor", _through_tensors(builder, "aten.round", *values))
        case "sqrt" | "abs":
            return _through_tensors(builder, f"aten.{name}", *values)
        case "min" | "max":
            return _through_tensors(builder, f"aten.{name}imum", *values)
    raise UnreadableError(name)


def _through_tensors(builder: Builder, op: str, *values: ir.Value) -> ir.Value:
    """For the float functions that the dialect has only as tensor ops."""
    type = "!torch.vtensor<[],f64>"
    tensors = [builder.op("prim.NumToTensor.Scalar", type, value) for value in values]
    return builder.op("aten.Float.Tensor", FLOAT, builder.op(op, type, *tensors))


def _as(builder: Builder, value: ir.Value, wanted: str) -> ir.Value:
    found = str(value.type)
    if found == wanted:
        return value
    if wanted == BOOL:
        return builder.op(f"aten.Bool.{found.removeprefix('!torch.')}", BOOL, value)
    if found == BOOL:
        return _as(builder, builder.op("aten.Int.bool", INT, value), wanted)
    return builder.op("aten.Float.Scalar" if wanted == FLOAT else "aten.Int.Scalar", wanted, value)
