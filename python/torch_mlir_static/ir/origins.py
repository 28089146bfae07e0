"""Where an op came from, kept in its MLIR location so that it survives every rewrite.

A frontend writes `"scope"("op"("file":line:column))`. Other locations are read as well as they go.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from torch_mlir import ir


@dataclass(frozen=True)
class Origin:
    scope: str = ""
    """The ONNX node's name, or the path of the PyTorch submodule."""
    op: str = ""
    """The op in the source model, such as `onnx.NonZero` or `aten.nonzero`."""
    file: str = ""
    line: int = 0
    column: int = 0

    def to_location(self, context: ir.Context) -> ir.Location:
        place = (
            ir.Location.file(self.file, self.line, self.column, context=context)
            if self.file
            else ir.Location.unknown(context)
        )
        return ir.Location.name(self.scope, ir.Location.name(self.op, place, context), context)

    @staticmethod
    def of(location: ir.Location) -> Origin:
        if type(location) is ir.Location:  # A diagnostic's location comes without its subclass.
            location = ir.Location.from_attr(location.attr, location.context)
        if isinstance(location, ir.FileLineColLoc):
            return Origin("", "", location.filename, location.start_line, location.start_col)
        if isinstance(location, ir.NameLoc):
            child = Origin.of(location.child_loc)
            return replace(child, scope=location.name_str, op=child.op or child.scope)
        if isinstance(location, ir.CallSiteLoc):
            return Origin.of(location.callee)
        if isinstance(location, ir.FusedLoc):
            origins = map(Origin.of, location.locations)
            return next((origin for origin in origins if origin != Origin()), Origin())
        return Origin()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else ""
        if self.op.startswith("onnx.") and self.scope:
            return f"node {self.scope!r}" + (f" ({place})" if place else "")
        if place and self.scope:
            return f"{place} (in {self.scope})"
        return place or self.scope or "an unknown place"
