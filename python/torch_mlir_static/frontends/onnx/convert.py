"""The pass that leaves the remaining operators to torch-mlir, and says what it cannot take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import onnx
from torch_mlir import ir

from torch_mlir_static import passes, report
from torch_mlir_static.backends import trials
from torch_mlir_static.errors import DynamicShapeError, LoweringError
from torch_mlir_static.frontends.onnx import operators, scope
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Program

_MAX_LISTED_NODES = 5


def run(program: Program) -> None:
    # A conversion that fails leaves the module part way, and one that crashes, unusable.
    module, program.module = program.module, passes.clone(program.module)
    try:
        _convert(module)
    except LoweringError:
        _fail(program)
    program.module = module


def _convert(module: ir.Module) -> None:
    if not any(operators.REFUSAL in op.attributes for op in operators.under(module)):
        for function in ops.functions(module):
            if operators.OPSET not in function.attributes:  # torch-mlir demands it of each.
                operators.set_opset(function, operators.CURRENT_OPSET)
        pass_runner.run(
            module, "func.func(convert-torch-onnx-to-torch)", "converting ONNX operators"
        )
    if operators.under(module):
        raise LoweringError("some ONNX operators were not converted")


def _fail(program: Program) -> NoReturn:
    """Blame the dynamic shapes if they can be the cause, else list what cannot be converted."""
    left = operators.under(program.module)
    failing = [op for op, _ in trials.failing_among(left, _convert)] or left
    found = report.explain(program, program.started)
    is_out_of_scope = any(map(scope.reason_against, failing))
    if found.causes and not (program.options.pad or is_out_of_scope):
        raise DynamicShapeError(replace(found, causes=_causes(found.causes, failing)))
    places: dict[tuple[str, str | None], list[str]] = {}
    for op in failing:
        kind = _described(op), scope.reason_against(op)
        places.setdefault(kind, []).append(str(Origin.of(op.location)))
    lines = ["torch-mlir cannot convert these ONNX operators:"]
    for (what, why), where in places.items():
        more = len(where) - _MAX_LISTED_NODES
        listed = ", ".join(where[:_MAX_LISTED_NODES]) + (f" and {more} more" if more > 0 else "")
        lines.append(f"  {what} at {listed}" + (f": {why}" if why else ""))
    raise LoweringError("\n".join(lines))


def _causes(
    found: Sequence[report.Cause], failing: Sequence[ir.Operation]
) -> tuple[report.Cause, ...]:
    """The causes of the dynamic shapes, led by the operators that no pin would help."""
    unsupported = {c.op: c.affected for c in found if c.kind == report.Kind.UNSUPPORTED_OP}
    own: dict[str, report.Cause] = {}
    for op in failing:
        name, origin = ops.name_of(op), Origin.of(op.location)
        if name not in own and (name in unsupported or not _may_need_shapes(op)):
            own[name] = report.Cause(
                report.Kind.UNSUPPORTED_OP,
                name,
                str(origin),
                reason=f"torch-mlir cannot convert {_described(op)}",
                hint="export the model without this operator",
                affected=unsupported.get(name, 0),
                origin=origin,
            )
    return (*own.values(), *(cause for cause in found if cause.op not in own))


def _described(op: ir.Operation) -> str:
    refusal = op.attributes.get(operators.REFUSAL)
    return ops.name_of(op) + ("" if refusal is None else f" ({refusal.value})")


def _may_need_shapes(op: ir.Operation) -> bool:
    if not onnx.defs.has(operators.kind_of(op) or ""):
        return False
    return operators.REFUSAL in op.attributes or any(map(_is_open, (*op.operands, *op.results)))


def _is_open(value: ir.Value) -> bool:
    """A tensor of dynamic shape, or a sequence."""
    type = TensorType.of(value)
    return not operators.is_left_out(value) if type is None else not type.is_static
