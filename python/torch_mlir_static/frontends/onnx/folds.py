"""Says, for `explain --folded`, how each computed shape came to its value."""

from __future__ import annotations

from torch_mlir import ir

from torch_mlir_static.frontends.onnx import operators
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.program import Fold

_MAX_DEPTH = 4
_MAX_SHOWN = 8
_SIZING_OPERANDS = {
    "ConstantOfShape": {0: "its shape"},
    "Expand": {1: "its shape"},
    "NonZero": {0: "its input"},
    "Pad": {1: "its padding"},
    "Range": {0: "its start", 1: "its limit", 2: "its step"},
    "Reshape": {1: "its shape"},
    "Resize": {2: "its scale", 3: "its size"},
    "Slice": {1: "its start", 2: "its end"},
    "Tile": {1: "its repeat"},
    "TopK": {1: "k"},
}
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Mod": "%"}
_SIGNS |= {"Equal": "==", "Less": "<", "Greater": ">"}
_CALLS = ("Abs", "Ceil", "Floor", "Max", "Min", "Sqrt")
_SAME_NUMBERS = ("Cast", "Reshape", "Squeeze", "Unsqueeze")


def of(sweep: Sweep) -> list[Fold]:
    """The operators that a computed operand gave a static shape. Call it before `emission`."""
    found = []
    for op in ops.walk(sweep.function):
        kind = operators.kind_of(op) or ""
        if op in sweep.courses:
            value, reason = sweep.courses[op]
            if kind == "If" and _computing(op.operands[0]) is not None:
                reason = f"its condition is {_equation(sweep, op.operands[0])}"
            found.append(Fold(f"onnx.{kind}", Origin.of(op.location), value, reason))
        result = sweep.facts.get(op.results[0]) if kind in _SIZING_OPERANDS and op.results else None
        if not isinstance(result, Known) or result.static_shape is None:
            continue
        reasons = [
            f"{role} is {_equation(sweep, operand)}"
            for index, operand in enumerate(op.operands)
            if (role := _SIZING_OPERANDS[kind].get(index))
            and (kind == "NonZero" or _computing(operand) is not None)
        ]
        if reasons:
            shape = format_shape(result.static_shape)
            found.append(Fold(f"onnx.{kind}", Origin.of(op.location), shape, " and ".join(reasons)))
    return list(dict.fromkeys(found))


def _computing(value: ir.Value) -> ir.Operation | None:
    """The operator that computes the numbers in `value`; None if the model spells them out."""
    op = ops.producer(value)
    while op is not None and operators.kind_of(op) in _SAME_NUMBERS:
        op = ops.producer(op.operands[0])
    return op if op is not None and operators.kind_of(op) else None


def _equation(sweep: Sweep, value: ir.Value) -> str:
    formula, numbers = _formula(sweep, value, 0), _numbers(sweep, value)
    return (
        numbers if formula.strip("[]") == numbers.strip("[]") else f"{formula}, which is {numbers}"
    )


def _numbers(sweep: Sweep, value: ir.Value) -> str:
    fact = sweep.facts.get(value)
    if not isinstance(fact, Known) or fact.data is None:
        return "?"
    if fact.count > _MAX_SHOWN:
        return f"a constant of shape {format_shape(fact.static_shape)}"
    text = ", ".join(
        f"{n:g}" if isinstance(n, float) else str(n) for n in fact.data.reshape(-1).tolist()
    )
    return text if fact.count == 1 else f"[{text}]"


def _formula(sweep: Sweep, value: ir.Value, depth: int, bracketed: bool = False) -> str:
    op = _computing(value)
    kind = operators.kind_of(op) if op is not None and depth < _MAX_DEPTH else None
    if (
        op is None
        or kind not in (*_SIGNS, *_CALLS, "Concat", "Neg")
        or len(op.operands) > _MAX_SHOWN
    ):
        return _numbers(sweep, value)
    is_infix = kind in (*_SIGNS, "Neg")
    parts = [_formula(sweep, operand, depth + 1, is_infix) for operand in op.operands]
    if kind == "Concat":
        flat = (
            part[1:-1] if part.startswith("[") and part.endswith("]") else part for part in parts
        )
        return f"[{', '.join(filter(None, flat))}]"
    if not is_infix:
        return f"{str(kind).lower()}({', '.join(parts)})"
    text = f"-{parts[0]}" if kind == "Neg" else f" {_SIGNS[str(kind)]} ".join(parts)
    return f"({text})" if bracketed else text
