"""Why a shape is still dynamic: root causes, in the terms of the user's model."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import DynamicShapeError
from torch_mlir_static.ir import analysis, ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Pass, Program
from torch_mlir_static.report.model import Cause, Kind, Report, Step
from torch_mlir_static.support import lazy

if TYPE_CHECKING:
    from torch_mlir_static.report.folds import find_folds

__all__ = ["Cause", "Kind", "Report", "Step", "explain", "find_folds", "name_selections"]

__getattr__ = lazy.exports(__name__, find_causes="causes", find_folds="folds")


def name_selections(module: ir.Module) -> None:
    """Name in their locations the ops that select by data and that torch-mlir will decompose.

    Otherwise the report on plain IR would blame a piece that the user never wrote.
    """
    for op in ops.find(module, "torch.aten.nonzero", "torch.torchvision.nms"):
        origin = Origin.of(op.location)
        if not origin.op:
            op.location = replace(origin, op=ops.name_of(op)).to_location(module.context)


def explain(source: Program, started: float) -> Report:
    """Report on `source.module` as it is now. `started` is a `time.perf_counter()` value."""
    module = source.module
    dynamic = passes.count_dynamic(module)
    has_cause = dynamic or analysis.raising(module) or (source.prospect and source.options.pads)
    return Report(
        causes=_causes(source) if has_cause else (),
        dynamic_before=source.dynamic_before,
        dynamic_after=dynamic,
        ops=passes.count_ops(module),
        seconds=time.perf_counter() - started,
        folds=tuple(source.folds) or None,
    )


def _causes(source: Program) -> tuple[Cause, ...]:
    from torch_mlir_static.report.causes import find_causes

    return find_causes(source, analysis.analyze(source.module))


def _note_sources(program: Program) -> None:
    """Note what the report needs of the module as it was imported"""
    name_selections(program.module)
    if program.options.record_folds:
        from torch_mlir_static.report.folds import find_folds

        program.folds += find_folds(program.module)


def _require_static(program: Program) -> None:
    """Fail, with the root causes, if a shape is still dynamic"""
    found = program.report = explain(program, program.started)
    # A back end would fold an op that always raises, and crash on it.
    must_fail = program.target.converts and any(c.kind == "always-raises" for c in found.causes)
    if must_fail or (program.options.static and found.causes):
        raise DynamicShapeError(found)


NOTE_SOURCES = Pass("note-sources", _note_sources, "importing")
REQUIRE_STATIC = Pass("require-static", _require_static, "resolving shapes")
