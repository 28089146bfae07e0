"""The ops of a converted module, in the terms of the source model."""

import warnings

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Program


def foreign_ops(module: ir.Module, dialect: str) -> list[ir.Operation]:
    """The ops that a tool which reads only `dialect` would not know."""
    known = (f"{dialect}.", "func.", "builtin.module")
    return [op for op in ops.walk(module) if not op.name.startswith(known)]


def warn_of_foreign_ops(program: Program, dialect: str) -> None:
    """Dynamic shapes and numbers as ports need other dialects, and the caller asked for those."""
    is_static = program.report is not None and not program.report.dynamic_after
    if is_static and (found := foreign_ops(program.module, dialect)):
        warnings.warn(
            f"{source_of(found[0])} needs {found[0].name}, which is not {dialect}: a tool that "
            "reads nothing else will refuse the module",
            stacklevel=2,
        )


def source_of(op: ir.Operation) -> str:
    """Such as `aten.add at model.py:14`. A `return` has no place, and stands for the outputs."""
    origin = Origin.of(op.location)
    return "an output" if op.name == "func.return" and not origin.file else worded(origin)


def worded(origin: Origin) -> str:
    return f"{origin.op} at {origin}" if origin.op else f"at {origin}"
