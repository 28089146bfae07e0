"""Why a shape is still dynamic: root causes, in the terms of the user's model."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from torch_mlir_static import analysis, passes
from torch_mlir_static.report.causes import find_causes
from torch_mlir_static.report.folds import find_folds
from torch_mlir_static.report.model import Cause, Kind, Report, Step

if TYPE_CHECKING:
    from torch_mlir_static.frontends.source import Source

__all__ = ["Cause", "Kind", "Report", "Step", "explain", "find_folds"]


def explain(source: Source, started: float) -> Report:
    """Report on `source.module` as it is now. `started` is a `time.perf_counter()` value."""
    module = source.module
    dynamic = passes.count_dynamic(module)
    try:
        known = analysis.analyze(module)
    except NotImplementedError:
        known = analysis.Analysis()
    return Report(
        causes=find_causes(source, known) if dynamic or known.raising else (),
        dynamic_before=source.dynamic_before,
        dynamic_after=dynamic,
        ops=passes.count_ops(module),
        seconds=time.perf_counter() - started,
        folds=tuple(source.folds) or None,
    )
