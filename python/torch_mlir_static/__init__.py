"""Static shapes out of torch-mlir, or an error that names the line and the reason."""

from typing import TYPE_CHECKING

from torch_mlir_static.errors import (
    DynamicShapeError,
    Error,
    GuardError,
    InputError,
    InternalError,
    LoweringError,
)
from torch_mlir_static.support import lazy
from torch_mlir_static.support.version import check_torch_mlir

if TYPE_CHECKING:
    from torch_mlir_static.compiler import compile
    from torch_mlir_static.guards import Guards
    from torch_mlir_static.report import Report
    from torch_mlir_static.run.compiled import Compiled
    from torch_mlir_static.run.linked import Linked
    from torch_mlir_static.run.merging import merge

__version__ = "0.2.0"

__all__ = [
    "Compiled",
    "DynamicShapeError",
    "Error",
    "GuardError",
    "Guards",
    "InputError",
    "InternalError",
    "Linked",
    "LoweringError",
    "Report",
    "compile",
    "merge",
]

check_torch_mlir()

__getattr__ = lazy.exports(
    __name__,
    Compiled="run.compiled",
    compile="compiler",
    Guards="guards",
    Linked="run.linked",
    merge="run.merging",
    Report="report",
)
