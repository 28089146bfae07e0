"""Hands resolved ONNX operators to stock's conversion, and says what it could not take."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NoReturn

import onnx
from torch_mlir import ir

from torch_mlir_static import report
from torch_mlir_static.errors import DynamicShapeError, LoweringError
from torch_mlir_static.frontends.onnx import nodes, opsets
from torch_mlir_static.ir import ops, stock
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Program

_MAX_LISTED_NODES = 5
_CONSTANTS = ("torch.constant.", "torch.vtensor.literal")


def converts(module: ir.Module) -> bool:
    """Run stock's conversion. If it fails, `module` is of no further use."""
    for function in ops.functions(module):
        if nodes.OPSET not in function.attributes:  # Stock demands it of every function.
            type = ir.IntegerType.get_signed(64, module.context)
            function.attributes[nodes.OPSET] = ir.IntegerAttr.get(type, opsets.CURRENT)
    try:
        stock.run(module, "func.func(convert-torch-onnx-to-torch)", "converting ONNX operators")
    except (stock.PassError, stock.PassCrashError):
        return False
    return not nodes.operators(module)


def fail(source: Program, started: float) -> NoReturn:
    """Blame the dynamic shapes if they can be the cause, else list what cannot be converted."""
    failing = _unconvertible(source.module)
    found = report.explain(source, started)
    if found.causes:
        raise DynamicShapeError(replace(found, causes=_causes(found.causes, failing)))
    places: dict[str, list[str]] = {}
    for op in failing:
        places.setdefault(_described(op), []).append(str(Origin.of(op.location)))
    lines = ["torch-mlir cannot convert these ONNX operators:"]
    for what, where in places.items():
        more = len(where) - _MAX_LISTED_NODES
        listed = ", ".join(where[:_MAX_LISTED_NODES]) + (f" and {more} more" if more > 0 else "")
        lines.append(f"  {what} at {listed}")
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
    refusal = op.attributes.get(nodes.REFUSAL)
    return ops.name_of(op) + ("" if refusal is None else f" ({refusal.value})")


def _may_need_shapes(op: ir.Operation) -> bool:
    if not onnx.defs.has(nodes.kind_of(op) or ""):
        return False
    return nodes.REFUSAL in op.attributes or any(map(_is_open, (*op.operands, *op.results)))


def _is_open(value: ir.Value) -> bool:
    """A tensor of dynamic shape, or a sequence."""
    type = TensorType.of(value)
    return str(value.type) != "!torch.none" if type is None else not type.is_static


def _unconvertible(module: ir.Module) -> list[ir.Operation]:
    """Stock stops at the first operator that it fails on, so each form is tried by itself."""
    verdicts: dict[tuple[Hashable, ...], bool] = {}
    failing = []
    for function in ops.functions(module):
        for op in nodes.operators(function):
            attributes = (op.attributes[index] for index in range(len(op.attributes)))
            types = (value.type for value in (*op.operands, *op.results))
            form = (*((item.name, item.attr) for item in attributes), *types)
            if form not in verdicts:
                verdicts[form] = nodes.REFUSAL not in op.attributes and converts(
                    _alone(op, function)
                )
            if not verdicts[form]:
                failing.append(op)
    return failing or nodes.operators(module)


def _alone(op: ir.Operation, function: ir.Operation) -> ir.Module:
    """A module that holds a copy of `op` and of its constant operands."""
    with op.context, op.location:
        module = ir.Module.create()
        types = [operand.type for operand in op.operands]
        attributes = {
            "sym_name": ir.StringAttr.get("main"),
            "function_type": ir.TypeAttr.get(ir.FunctionType.get(types, [])),
            nodes.OPSET: function.attributes[nodes.OPSET],
        }
        point = ir.InsertionPoint(module.body)
        holder = ir.Operation.create("func.func", attributes=attributes, regions=1, ip=point)
        block = holder.regions[0].blocks.append(*types)
        with ir.InsertionPoint(block) as point:
            operands = list(block.arguments)
            for index, source in enumerate(map(ops.producer, op.operands)):
                if source is not None and source.name.startswith(_CONSTANTS):
                    operands[index] = source.clone(point).result
            copy = op.clone(point)
            for index, operand in enumerate(operands):
                copy.operands[index] = operand
            ir.Operation.create("func.return")
    return module
