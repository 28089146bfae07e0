"""The errors that the package raises."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch_mlir_static.ir.origins import Origin
    from torch_mlir_static.report import Report


class Error(Exception):
    """The base of every error of this package."""

    exit_status = 1

    def add_note(self, note: str) -> None:
        """As every exception has it from Python 3.11 on."""
        self.__notes__ = [*getattr(self, "__notes__", ()), note]


class InputError(Error):
    """The model, a pin or an option cannot be used as given."""

    exit_status = 2


class DynamicShapeError(Error):
    """The model is valid, but some shape stays dynamic. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class GuardError(Error):
    """An assumption of the model does not hold for the given inputs or pins."""

    exit_status = 2


class InternalError(Error):
    """A bug of this package. `__cause__` is the exception that it led to."""


class LoweringError(Error):
    """One of torch-mlir's passes, or the back end, cannot take the model."""


class UnsupportedOpsError(LoweringError):
    """The back end lacks some ops of the model."""

    def __init__(self, message: str, ops: dict[str, list[Origin]], working: list[str]) -> None:
        super().__init__(message, ops, working)
        self.ops = ops
        """Where each such op is used, by its name."""
        self.working = working
        """The output types that take the model."""

    def __str__(self) -> str:
        return str(self.args[0])
