"""Why a shape is still dynamic: root causes, in the terms of the user's model."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from torch_mlir_static import passes
from torch_mlir_static.report.model import Cause, Kind, Report, Step

if TYPE_CHECKING:
    from torch_mlir_static.frontends.source import Source

__all__ = ["Cause", "Kind", "Report", "Step", "explain"]


def explain(source: Source, started: float) -> Report:
    """Report on `source.module` as it is now. `started` is a `time.perf_counter()` value."""
    dynamic = passes.count_dynamic(source.module)
    causes = (Cause(Kind.UNSUPPORTED_OP, "", "", "dynamic", "", dynamic),) if dynamic else ()
    ops = passes.count_ops(source.module)
    return Report(causes, source.dynamic_before, dynamic, ops, time.perf_counter() - started)
