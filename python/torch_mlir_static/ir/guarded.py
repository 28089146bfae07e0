"""Long calls into C++ that come back on Ctrl-C and, if they are torch-mlir's, on a crash or a hang.

A crash may damage the heap, so after one this process computes nothing more: see `give_up`.
"""

import ctypes
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import Error, InputError
from torch_mlir_static.ir import native

if TYPE_CHECKING:
    from torch_mlir_static.ir.origins import Origin

leave: Callable[[Error], object] | None = None
"""A process with one job sets this, to hear of its damage at once. It may end the process."""

_damage: str | None = None


class Diagnostic(NamedTuple):
    origin: "Origin"
    message: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"


class Failure(NamedTuple):
    signal: int
    """What stopped the call, SIGVTALRM for the time limit. 0 if it returned."""
    diagnostics: list[Diagnostic]


def interruptibly(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function of the plugin that Ctrl-C ends early."""
    is_main = threading.current_thread() is threading.main_thread()
    try:
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            native.plugin.tmsWatchForInterrupt()
        return function(*arguments)
    finally:
        if native.plugin.tmsEndInterruptWatch():
            raise KeyboardInterrupt


def run_passes(manager: PassManager, op: ir.Operation, seconds: float) -> Failure | None:
    """They may take `seconds` of CPU time, where 0 stands for any."""
    # Such a context, as the opt driver's is, shows diagnostics through handlers of its own.
    pass_on = op.context.emit_error_diagnostics
    run = (native.plugin_with_gil if pass_on else native.plugin).tmsRunGuarded
    handles = native.manager_handle(manager), native.op_handle(op)
    return _guard(lambda receiver: run(*handles, receiver, pass_on, seconds), op, manager)


def parse(source: bytes | Path, context: ir.Context) -> ir.Module | Failure:
    """Text or bytecode. Only a path puts the file's name into the locations."""
    module, data = ctypes.c_void_p(), os.fsencode(source)
    arguments = native.context_handle(context), data, len(data), isinstance(source, Path)
    run = native.plugin.tmsParseGuarded
    failure = _guard(lambda receiver: run(*arguments, receiver, module), context)
    return failure or native.module_of(module.value or 0)


def give_up(error: Error) -> NoReturn:
    """For a crash or a hang in this process. It raises no `LoweringError`, so nobody retries."""
    global _damage
    if leave is not None:
        leave(error)
    _damage = f"{error}\nThat was in this process, which must be restarted to compile again."
    kind = InputError if isinstance(error, InputError) else Error
    raise kind(_damage if leave is None else str(error))


def check_undamaged() -> None:
    if _damage is not None:
        raise Error(_damage)


def _guard(call: Callable[[Any], int], *touched: object) -> Failure | None:
    check_undamaged()
    errors: list[tuple[int, bytes]] = []

    def run() -> int:
        status = call(native.ErrorReceiver(lambda *error: errors.append(error)))
        if status > 0:  # Freeing what it left behind could crash, also when Python exits.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(touched))
        return status

    if (status := interruptibly(run)) >= 0:
        return Failure(status, []) if status else None
    from torch_mlir_static.ir.origins import Origin  # The opt driver starts without it.

    found = (
        Diagnostic(Origin.of(native.location_of(place)), text.decode(errors="replace"))
        for place, text in errors
    )
    return Failure(0, list(found))
