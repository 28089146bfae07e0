"""The result of a compilation."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torch_mlir import ir

from torch_mlir_static import output
from torch_mlir_static.frontends.source import Source
from torch_mlir_static.guards import Guards
from torch_mlir_static.report import Report
from torch_mlir_static.targets import Target

if TYPE_CHECKING:
    from torch_mlir_static.run import Verification


@dataclass(frozen=True, eq=False)
class Compiled:
    module: ir.Module = field(repr=False)
    output_type: Target
    report: Report = field(repr=False)
    """What stayed dynamic, and why."""
    guards: Guards = field(repr=False)
    """What the module assumes."""
    source: Source = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, locations: bool = False) -> None:
        """Write the module atomically: as bytecode if `path` ends in `.mlirbc`, else as text.

        Bytecode always keeps the source locations, and text does with `locations`.
        """
        output.save_module(self.module, path, locations=locations)

    def verify(self, *args: Any, **options: Any) -> Verification:
        """Run the module on the CPU and compare its results with the source model's."""
        from torch_mlir_static.run import verify

        return verify(self, *args, **options)
