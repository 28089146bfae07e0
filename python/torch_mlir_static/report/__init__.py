"""Why a shape is still dynamic: root causes, in the terms of the user's model."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static import analysis, passes
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.report.causes import find_causes
from torch_mlir_static.report.folds import find_folds
from torch_mlir_static.report.model import Cause, Kind, Report, Step

if TYPE_CHECKING:
    from torch_mlir_static.frontends.source import Source

__all__ = ["Cause", "Kind", "Report", "Step", "explain", "find_folds", "name_selections"]


def name_selections(module: ir.Module) -> None:
    """Name in their locations the ops that select by data and that stock will decompose.

    Otherwise the report on plain IR would blame a piece that the user never wrote.
    """
    for kind in (dialect.AtenNonzeroOp, dialect.TorchvisionNmsOp):
        for op in ops.find(module, kind):
            origin = Origin.of(op.location)
            if not origin.op:
                op.location = replace(origin, op=ops.name_of(op)).to_location(module.context)


def explain(source: Source, started: float) -> Report:
    """Report on `source.module` as it is now. `started` is a `time.perf_counter()` value."""
    module = source.module
    dynamic = passes.count_dynamic(module)
    has_cause = dynamic or analysis.raising(module)
    return Report(
        causes=find_causes(source, analysis.analyze(module)) if has_cause else (),
        dynamic_before=source.dynamic_before,
        dynamic_after=dynamic,
        ops=passes.count_ops(module),
        seconds=time.perf_counter() - started,
        folds=tuple(source.folds) or None,
    )
