"""Runs torch-mlir's own passes, and turns their failures, crashes and hangs into errors."""

import ctypes
import os
import signal
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import Error, InputError, LoweringError
from torch_mlir_static.ir import modules, native

if TYPE_CHECKING:
    from torch_mlir_static.ir.origins import Origin

TIME_LIMIT_VARIABLE = "TORCH_MLIR_STATIC_PASS_SECONDS"
_SECONDS, _SECONDS_PER_OP = 60, 0.02
"""The default limit on the CPU time of one run."""

_MAX_REPRODUCER_CONSTANT = 1 << 16
"""A reproducer leaves out the data of constants that are larger."""


_crashed: set[int] = set()
"""The handles of the ops on which a pass has crashed or was stopped. Those are never freed."""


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


class PassTimeoutError(Error):
    """A pass of torch-mlir did not end. It is no `LoweringError`, so that nobody tries it again."""


def run(root: ir.Module | ir.Operation, pipeline: str, stage: str) -> None:
    """Run `pipeline`, the text inside `builtin.module(...)`. `stage` names it in errors."""
    op, context = root.operation, root.context
    passes, pipeline = pipeline, f"{op.name}({pipeline})"
    manager = PassManager.parse(pipeline, context)
    errors: list[tuple[int, bytes]] = []
    receiver = native.ErrorReceiver(lambda *error: errors.append(error))
    # Such a context, as the opt driver's is, shows diagnostics through handlers of its own.
    pass_on = context.emit_error_diagnostics
    plugin = native.plugin_with_gil if pass_on else native.plugin

    seconds = _time_limit(op)
    before = op.clone(ip=False)  # It shares the weights.
    handles = native.manager_handle(manager), native.op_handle(op)
    status = plugin.tmsRunGuarded(*handles, receiver, pass_on, seconds, _hears_ctrl_c())
    if status > 0:
        # Freeing what the crash left behind could crash again, also when Python exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((root, op, manager)))
        _crashed.add(native.op_handle(op))
        if status == signal.SIGINT:
            raise KeyboardInterrupt
        reproducer = f"To reproduce it: {_reproducer(before, pipeline)}"
        if status == signal.SIGVTALRM:
            raise PassTimeoutError(
                f"torch-mlir's {passes} did not end within {seconds:.3g} s of CPU time, in the "
                f"stage {stage!r}. {TIME_LIMIT_VARIABLE} sets that limit. {reproducer}"
            )
        name = signal.Signals(status).name
        raise PassCrashError(f"torch-mlir crashed ({name}) in the stage {stage!r}. {reproducer}")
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


def _time_limit(op: ir.Operation) -> float:
    """0 stands for none."""
    if not (text := os.environ.get(TIME_LIMIT_VARIABLE)):
        return _SECONDS + _SECONDS_PER_OP * modules.count_ops(op)
    with suppress(ValueError):
        if float(text) >= 0:
            return min(float(text), 1e9)
    raise InputError(f"{TIME_LIMIT_VARIABLE} is {text!r}; give a number of seconds, or 0 for none")


def _hears_ctrl_c() -> bool:
    """Whether Ctrl-C would raise `KeyboardInterrupt` in this thread."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _reproducer(before: ir.Operation, pipeline: str) -> str:
    """A command that runs `pipeline` on a file that holds `before`."""
    import shlex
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
    return shlex.join(["torch-mlir-opt", f"--pass-pipeline={pipeline}", file.name])
