"""The errors that the package raises."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch_mlir_static.report import Report


class Error(Exception):
    """The base of every error of this package."""

    exit_status = 1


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


class LoweringError(Error):
    """A stock conversion or back end cannot take the model."""
