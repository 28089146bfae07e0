"""Runs torch-mlir's own passes, and turns their failures and crashes into errors."""

import ctypes
from typing import TYPE_CHECKING, NamedTuple

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import native

if TYPE_CHECKING:
    from torch_mlir_static.ir.origins import Origin

_MAX_REPRODUCER_CONSTANT = 1 << 16
"""A reproducer leaves out the data of constants that are larger."""


_crashed: set[int] = set()
"""The handles of the ops on which a pass has crashed. Those are never freed."""


class Diagnostic(NamedTuple):
    origin: "Origin"
    message: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"


class PassError(LoweringError):
    """A pass of torch-mlir reported an error. The module is left part way."""

    def __init__(self, stage: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__(stage, diagnostics)
        self.stage, self.diagnostics = stage, diagnostics

    def __str__(self) -> str:
        return "\n  ".join([f"{self.stage} failed:", *map(str, self.diagnostics)])


class PassCrashError(LoweringError):
    """A pass of torch-mlir crashed. The module must not be touched again, but its context may."""


def run(root: ir.Module | ir.Operation, pipeline: str, stage: str) -> None:
    """Run `pipeline`, the text inside `builtin.module(...)`. `stage` names it in errors."""
    op, context = root.operation, root.context
    pipeline = f"{op.name}({pipeline})"
    manager = PassManager.parse(pipeline, context)
    errors: list[tuple[int, bytes]] = []
    receiver = native.ErrorReceiver(lambda *error: errors.append(error))
    # Such a context, as the opt driver's is, shows diagnostics through handlers of its own.
    pass_on = context.emit_error_diagnostics
    plugin = native.plugin_with_gil if pass_on else native.plugin

    before = op.clone(ip=False)  # It shares the weights.
    status = plugin.tmsRunGuarded(
        native.manager_handle(manager), native.op_handle(op), receiver, pass_on
    )
    if status > 0:
        # Freeing what the crash left behind could crash again, also when Python exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((root, op, manager)))
        _crashed.add(native.op_handle(op))
        raise _crash_error(before, pipeline, stage, status)
    if status < 0:
        from torch_mlir_static.ir.origins import Origin  # The opt driver starts without it.

        found = [
            Diagnostic(Origin.of(native.location_of(place)), text.decode(errors="replace"))
            for place, text in errors
        ]
        raise PassError(stage, found)


def has_crashed(root: ir.Module | ir.Operation) -> bool:
    """Whether a pass has crashed on `root`, which then must not even be printed."""
    return native.op_handle(root) in _crashed


def _crash_error(before: ir.Operation, pipeline: str, stage: str, number: int) -> PassCrashError:
    import shlex
    import signal
    import tempfile

    with tempfile.NamedTemporaryFile(
        prefix="torch-mlir-static-crash-", suffix=".mlir", delete=False
    ) as file:
        before.print(
            file=file,
            binary=True,
            enable_debug_info=True,
            large_elements_limit=_MAX_REPRODUCER_CONSTANT,
            large_resource_limit=_MAX_REPRODUCER_CONSTANT,
        )
    if before.name != "builtin.module":
        pipeline = f"builtin.module({pipeline})"
    command = shlex.join(["torch-mlir-opt", f"--pass-pipeline={pipeline}", file.name])
    return PassCrashError(
        f"torch-mlir crashed ({signal.Signals(number).name}) in the stage {stage!r}. "
        f"To reproduce it: {command}"
    )
