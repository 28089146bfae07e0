"""Runs torch-mlir's own passes, and turns their failures, crashes and hangs into errors.

A crash may damage the heap, so nothing is computed in a process after one. Passes first get a dry
run in another process, unless this one can afford to end: see `skip_dry_runs`.
"""

import ctypes
import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import Error, InputError, LoweringError
from torch_mlir_static.ir import modules, native, single_passes
from torch_mlir_static.support.pipelines import Step

if TYPE_CHECKING:
    from torch_mlir_static.ir.origins import Origin

DRY_RUN_VARIABLE = "TORCH_MLIR_STATIC_TRY_PASSES"
TIME_LIMIT_VARIABLE = "TORCH_MLIR_STATIC_PASS_SECONDS"
_SECONDS, _SECONDS_PER_OP = 60, 0.02
"""The default limit on the CPU time of one pass."""

_MAX_REPRODUCER_CONSTANT = 1 << 16
"""A reproducer leaves out the data of constants that are larger."""

_MAX_REPRODUCERS = 10
_reproducers: deque[str] = deque()

_leave: Callable[[Error], object] | None = None
_damage: str | None = None
"""What has happened, if a pass has crashed or hung in this very process."""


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
    """A pass of torch-mlir crashed in its dry run. The module is as it was."""


class PassTimeoutError(Error):
    """A pass of torch-mlir did not end. It is no `LoweringError`, so that nobody tries it again."""


def skip_dry_runs(leave: Callable[[Error], object]) -> None:
    """For a process with one job. `leave` gets a crash or a hang at once, and may end the process.

    If it returns, the error is raised, and no pass runs any more.
    """
    global _leave
    _leave = leave


def prepare() -> None:
    """Call this some time before the first `run`, which then need not wait for a process."""
    if _makes_dry_runs():
        from torch_mlir_static.ir import dry_run

        dry_run.prepare()


def run(root: ir.Module | ir.Operation, pipeline: str, stage: str) -> None:
    """Run `pipeline`, the text inside `builtin.module(...)`. `stage` names it in errors."""
    if _damage is not None:
        raise Error(_damage)
    op = root.operation
    pipeline = f"{op.name}({pipeline})"
    steps = single_passes.of(pipeline)
    job = _Job(op.clone(ip=False), steps, stage, _time_limit(op))  # The clone shares the weights.
    if _makes_dry_runs():
        from torch_mlir_static.ir import dry_run

        if stop := dry_run.run(op, pipeline, job.seconds):
            raise job.error(*stop)
    for place in range(len(steps)):
        _run_here(root, job, place)


class _Job(NamedTuple):
    before: ir.Operation
    steps: tuple[Step, ...]
    stage: str
    seconds: float

    def error(self, place: int, number: int) -> Error:
        """For the pass at `place`, which the signal `number` has ended."""
        name = next(self.steps[place].passes()).name
        reproducer = f"To reproduce it: {_reproducer(self.before, self.steps[: place + 1])}"
        if number == signal.SIGVTALRM:
            return PassTimeoutError(
                f"torch-mlir's pass {name} did not end within {self.seconds:.3g} s of CPU time, in "
                f"the stage {self.stage!r}. {TIME_LIMIT_VARIABLE} sets that limit. {reproducer}"
            )
        return PassCrashError(
            f"torch-mlir crashed ({signal.Signals(number).name}) in its pass {name}, in the stage "
            f"{self.stage!r}. {reproducer}"
        )


def _run_here(root: ir.Module | ir.Operation, job: _Job, place: int) -> None:
    global _damage
    context = root.context
    op, text = single_passes.narrowed(root.operation, job.steps[place])
    manager = PassManager.parse(text, context)
    errors: list[tuple[int, bytes]] = []
    receiver = native.ErrorReceiver(lambda *error: errors.append(error))
    # Such a context, as the opt driver's is, shows diagnostics through handlers of its own.
    pass_on = context.emit_error_diagnostics
    plugin = native.plugin_with_gil if pass_on else native.plugin

    handles = native.manager_handle(manager), native.op_handle(op)
    status = plugin.tmsRunGuarded(*handles, receiver, pass_on, job.seconds, _hears_ctrl_c())
    if status > 0:
        # Freeing what the pass left behind could crash, also when Python exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((root, op, manager)))
        if status == signal.SIGINT:
            raise KeyboardInterrupt
        error = job.error(place, status)
        _damage = f"{error}\nThat was in this process, which must be restarted to compile again."
        if _leave is not None:
            _leave(error)
        raise Error(_damage if _leave is None else str(error))  # Nobody retries a plain `Error`.
    if status < 0:
        from torch_mlir_static.ir.origins import Origin  # The opt driver starts without it.

        found = [
            Diagnostic(Origin.of(native.location_of(place)), text.decode(errors="replace"))
            for place, text in errors
        ]
        raise PassError(job.stage, found)


def _makes_dry_runs() -> bool:
    text = os.environ.get(DRY_RUN_VARIABLE) or ("1" if _leave is None else "0")
    if text not in ("0", "1"):
        raise InputError(f"{DRY_RUN_VARIABLE} is {text!r}; give 0 or 1")
    return text == "1"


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


def _reproducer(before: ir.Operation, steps: tuple[Step, ...]) -> str:
    """A command that runs `steps` on a file that holds `before`. Only the last few files stay."""
    import shlex
    import tempfile
    from pathlib import Path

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
    _reproducers.append(file.name)
    if len(_reproducers) > _MAX_REPRODUCERS:
        Path(_reproducers.popleft()).unlink(missing_ok=True)
    pipeline = str(Step(before.name, nested=tuple(s for step in steps for s in step.nested or ())))
    if before.name != "builtin.module":
        pipeline = f"builtin.module({pipeline})"
    return shlex.join(["torch-mlir-opt", f"--pass-pipeline={pipeline}", file.name])
