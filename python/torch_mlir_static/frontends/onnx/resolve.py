"""The pass that resolves the shapes and small constants of ONNX operators.

Afterwards they are of one recent opset and ready for `convert-torch-onnx-to-torch`, and each
function that nothing calls has the result types of its body.
"""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import onnx
from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx import boundary, emission, folds, operators, protos
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.sizes import Size, unknown_size
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.program import Entry, Program
from torch_mlir_static.support.dim_names import size_of


def run(program: Program) -> None:
    module = program.module
    if len(list(ops.functions(module))) > 1:
        pass_runner.run(module, 'inline{default-pipeline=""}', "inlining local functions")
    entries = {entry.name: entry for entry in program.entries}
    for function in ops.functions(module):
        entry = entries.get(ops.symbol(function))
        while operators.under(function):
            _check_opset(function)
            sweep = Sweep(program, function)
            if entry:
                _relate_inputs(sweep, entry)
            for argument in function.regions[0].blocks[0].arguments:
                boundary.enter(sweep, argument)
            sweep.block(function.regions[0].blocks[0], sweep.model_opset)
            if program.options.record_folds:
                program.folds += folds.of(sweep)
            emission.emit(sweep, entry)
            # Where `aten` ops stand between ONNX's, each kind may wait for the other.
            if not (sweep.is_mixed and passes.resolve(module)):
                break


def _check_opset(function: ir.Operation) -> None:
    if operators.OPSET not in function.attributes:
        raise InputError(
            f"a function holds ONNX operators, but lacks the attribute {operators.OPSET}"
        )
    opset = function.attributes[operators.OPSET].value
    if opset < operators.OLDEST_OPSET and not _is_timeless(function, opset):
        raise InputError(
            f"the model has opset {opset}, but the oldest that can be read is "
            f"{operators.OLDEST_OPSET}; upgrade it with onnx.version_converter"
        )
    if opset > (newest := onnx.defs.onnx_opset_version()):
        warnings.warn(
            f"the model has opset {opset}, but the installed onnx knows only "
            f"{newest}; an operator that has changed since is read in its older meaning",
            stacklevel=2,
        )


def _is_timeless(function: ir.Operation, opset: int) -> bool:
    """Whether no operator has changed since `opset`."""
    kinds = {operators.kind_of(op) or "" for op in operators.under(function)}
    schemas = (protos.schema_of(kind, operators.CURRENT_OPSET) for kind in kinds)
    return all(schema is not None and schema.since_version <= opset for schema in schemas)


def _relate_inputs(sweep: Sweep, entry: Entry) -> None:
    """Bounded dims follow their names, and so do free first dims.

    Files reuse the names of other dims too freely for those to be taken as equal.
    """
    bounded: dict[str, Any] = {name: unknown_size(b.least) for name, b in entry.bounds.items()}
    batches: dict[str, Size] = {}
    arguments = sweep.function.regions[0].blocks[0].arguments
    for argument, port in zip(arguments, entry.inputs, strict=False):
        fact = sweep.fact(argument)
        if not isinstance(fact, Known) or fact.shape is None or not port.free_dims:
            continue
        shape = list(fact.shape)
        for axis, name in port.free_dims.items():
            if axis == 0:
                shape[0] = batches.setdefault(name, unknown_size())
            if (size := size_of(name, bounded)) is not None:
                shape[axis] = size
        sweep.facts[argument] = replace(fact, shape=tuple(shape))
