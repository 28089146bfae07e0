"""From IR that holds ONNX operators to `aten`: the stages in their order."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NoReturn

import onnx
from torch_mlir import ir

from torch_mlir_static import passes, report, stages, stock
from torch_mlir_static.errors import DynamicShapeError, InputError, LoweringError
from torch_mlir_static.frontends.onnx import emission, expansions, folds, nodes, opsets, resize
from torch_mlir_static.frontends.onnx.facts import Array
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.frontends.source import Fold, Request, Source
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.irtools.types import TensorType

_MAX_LISTED_NODES = 5
_CONSTANTS = ("torch.constant.", "torch.vtensor.literal")


def resolve_onnx(
    module: ir.Module,
    arrays: Mapping[ir.Attribute, Array] | None = None,
    batch_names: Sequence[str | None] = (),
    record: list[Fold] | None = None,
) -> None:
    """Resolve the shapes and small constants of the ONNX operators in `module`, in place.

    Afterwards they are of one recent opset and ready for `convert-torch-onnx-to-torch`, and each
    function that nothing calls has the result types of its body.

    Args:
        arrays: The elements of literals, by attribute, where the caller has them at hand.
        batch_names: The name of the first dim of each argument of the entry function.
        record: Receives the shape computations that were resolved.
    """
    if len(list(ops.functions(module))) > 1:
        stock.run(module, "inline{default-pipeline=}", "inlining local functions")
    entry = ops.entry_function(module)
    for function in ops.functions(module):
        operators = _operators(function)
        if operators and nodes.OPSET not in function.attributes:
            raise InputError(
                f"a function holds ONNX operators, but lacks the attribute {nodes.OPSET}"
            )
        while operators:
            sweep = Sweep(function, arrays or {})
            sweep.run(batch_names if function == entry else ())
            if record is not None:
                record += folds.of(sweep)
            emission.emit(sweep)
            # Where `aten` ops stand between ONNX's, each kind may wait for the other.
            operators = _operators(function) if sweep.is_mixed and passes.resolve(module) else []


def convert(
    source: Source, request: Request, started: float, arrays: Mapping[ir.Attribute, Array]
) -> None:
    """Replace every ONNX operator in the module of `source` by `aten` ops."""
    module = source.module
    stages.enter("resolving ONNX operators")
    batch_names = [spec.dim_name(0) for spec in source.inputs]
    resolve_onnx(module, arrays, batch_names, source.folds if request.record_folds else None)
    resize.expand_resize(module, request.target)
    expansions.expand(module, request.target)
    passes.resolve(module)

    stages.enter("converting ONNX operators")
    source.module = passes.clone(module)
    if not any(nodes.REFUSAL in op.attributes for op in _operators(module)) and _converts(module):
        source.module = module
        return
    _fail(source, started)


def _operators(root: ir.Module | ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.walk(root) if nodes.kind_of(op)]


def _converts(module: ir.Module) -> bool:
    """Run stock's conversion. If it fails, `module` is of no further use."""
    for function in ops.functions(module):
        if nodes.OPSET not in function.attributes:  # Stock demands it of every function.
            type = ir.IntegerType.get_signed(64, module.context)
            function.attributes[nodes.OPSET] = ir.IntegerAttr.get(type, opsets.CURRENT)
    try:
        stock.run(module, "func.func(convert-torch-onnx-to-torch)", "converting ONNX operators")
    except (stock.PassError, stock.PassCrashError):
        return False
    return not _operators(module)


def _fail(source: Source, started: float) -> NoReturn:
    """Blame the dynamic shapes if they can be the cause, else list what cannot be converted."""
    failing = _unconvertible(source.module)
    found = report.explain(source, started)
    named = {cause.op for cause in found.causes}
    if found.causes and all(ops.name_of(op) in named or _may_need_shapes(op) for op in failing):
        raise DynamicShapeError(found)
    places: dict[str, list[str]] = {}
    for op in failing:
        why = f" ({op.attributes[nodes.REFUSAL].value})" if nodes.REFUSAL in op.attributes else ""
        places.setdefault(ops.name_of(op) + why, []).append(str(Origin.of(op.location)))
    lines = ["torch-mlir cannot convert these ONNX operators:"]
    for what, where in places.items():
        more = len(where) - _MAX_LISTED_NODES
        listed = ", ".join(where[:_MAX_LISTED_NODES]) + (f" and {more} more" if more > 0 else "")
        lines.append(f"  {what} at {listed}")
    raise LoweringError("\n".join(lines))


def _may_need_shapes(op: ir.Operation) -> bool:
    is_standard = onnx.defs.has(nodes.kind_of(op) or "")
    return is_standard and any(_is_dynamic(value) for value in (*op.operands, *op.results))


def _is_dynamic(value: ir.Value) -> bool:
    type = TensorType.of(value)
    return type is not None and not type.is_static


def _unconvertible(module: ir.Module) -> list[ir.Operation]:
    """Stock stops at the first operator that it fails on, so each form is tried by itself."""
    verdicts: dict[tuple[Hashable, ...], bool] = {}
    failing = []
    for function in ops.functions(module):
        for op in _operators(function):
            attributes = (op.attributes[index] for index in range(len(op.attributes)))
            types = (value.type for value in (*op.operands, *op.results))
            form = (*((item.name, item.attr) for item in attributes), *types)
            if form not in verdicts:
                is_refused = nodes.REFUSAL in op.attributes or len(op.regions) > 0
                verdicts[form] = not is_refused and _converts(_alone(op, function))
            if not verdicts[form]:
                failing.append(op)
    return failing or _operators(module)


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
