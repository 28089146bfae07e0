"""Static shapes out of torch-mlir, or an error that names the line and the reason."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from torch_mlir_static.errors import DynamicShapeError, Error, GuardError, InputError, LoweringError
from torch_mlir_static.support.version import check_torch_mlir

if TYPE_CHECKING:
    from torch_mlir_static.compiler import compile
    from torch_mlir_static.guards import Guards
    from torch_mlir_static.report import Report
    from torch_mlir_static.run.compiled import Compiled
    from torch_mlir_static.run.linked import Linked
    from torch_mlir_static.run.merging import merge

__all__ = [
    "Compiled",
    "DynamicShapeError",
    "Error",
    "GuardError",
    "Guards",
    "InputError",
    "Linked",
    "LoweringError",
    "Report",
    "compile",
    "merge",
]

check_torch_mlir()

# Loaded on first use, so that the opt driver and saved guards do not pay for the compiler.
_HOMES = {
    "Compiled": "run.compiled",
    "compile": "compiler",
    "Guards": "guards",
    "Linked": "run.linked",
    "merge": "run.merging",
    "Report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
