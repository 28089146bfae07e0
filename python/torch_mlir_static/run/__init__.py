"""Runs compiled IR on the CPU, and compares its results with the source model's."""

from typing import TYPE_CHECKING

from torch_mlir_static.support import lazy

if TYPE_CHECKING:
    from torch_mlir_static.run.comparison import OutputComparison
    from torch_mlir_static.run.program import ENGINES, Program, RunError, execute, has_iree
    from torch_mlir_static.run.verification import Verification, verify

__all__ = [
    "ENGINES",
    "OutputComparison",
    "Program",
    "RunError",
    "Verification",
    "execute",
    "has_iree",
    "verify",
]

__getattr__ = lazy.exports(
    __name__,
    OutputComparison="comparison",
    **dict.fromkeys(("ENGINES", "Program", "RunError", "execute", "has_iree"), "program"),
    **dict.fromkeys(("Verification", "verify"), "verification"),
)
