"""Runs torch-mlir's own passes, and turns their failures, crashes and hangs into errors.

Passes first get a dry run in another process, unless this one can afford to end: see
`skip_dry_runs`.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import Error, InputError, LoweringError
from torch_mlir_static.ir import guarded, modules, single_passes
from torch_mlir_static.support.pipelines import Step

DRY_RUN_VARIABLE = "TORCH_MLIR_STATIC_TRY_PASSES"
TIME_LIMIT_VARIABLE = "TORCH_MLIR_STATIC_PASS_SECONDS"
_SECONDS, _SECONDS_PER_OP = 60, 0.02
"""The default limit on the CPU time of one pass."""


class PassError(LoweringError):
    """A pass of torch-mlir reported an error. The module is left part way."""

    def __init__(self, stage: str, diagnostics: list[guarded.Diagnostic]) -> None:
        super().__init__(stage, diagnostics)
        self.stage, self.diagnostics = stage, diagnostics

    def __str__(self) -> str:
        return "\n  ".join([f"{self.stage} failed:", *map(str, self.diagnostics)])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.stage, self.diagnostics), vars(self)


class _WithReproducer(Error):
    """Its one argument is a `reproducers.Message`, which callers get as a string."""

    @property
    def args(self) -> tuple[Any, ...]:
        return (str(self),)

    @args.setter
    def args(self, value: tuple[Any, ...]) -> None:
        BaseException.__init__(self, *value)


class PassCrashError(_WithReproducer, LoweringError):
    """A pass of torch-mlir crashed in its dry run. The module is as it was."""


class PassTimeoutError(_WithReproducer):
    """The same for a pass that did not end. It is no `LoweringError`, so that nobody retries."""


def skip_dry_runs(leave: Callable[[Error], object] = lambda error: None) -> None:
    """For a process with one job. `leave` gets a crash or a hang at once, and may end the process.

    If it returns, an error is raised, and no pass runs any more.
    """
    guarded.leave = leave


def prepare() -> None:
    """Call this some time before the first `run`, which then need not wait for a process."""
    guarded.check_undamaged()
    if _makes_dry_runs():
        from torch_mlir_static.ir import dry_run

        dry_run.prepare()


def run(root: ir.Module | ir.Operation, pipeline: str, stage: str) -> None:
    """Run `pipeline`, the text inside `builtin.module(...)`. `stage` names it in errors."""
    op = root.operation
    pipeline = f"{op.name}({pipeline})"
    job = _Job.of(op, single_passes.of(pipeline), stage)
    if _makes_dry_runs():
        from torch_mlir_static.ir import dry_run

        if stop := dry_run.run(op, pipeline, job.seconds):
            raise job.error(*stop)
    for place, step in enumerate(job.steps):
        target, text = single_passes.narrowed(op, step)
        job.run_here(place, PassManager.parse(text, op.context), target)


def crashes_the_parser(data: bytes) -> bool:
    """Whether a dry run shows that."""
    if not _makes_dry_runs():
        return False
    from torch_mlir_static.ir import dry_run

    return dry_run.parse(data, _SECONDS) is not None


def run_manager(manager: PassManager, op: ir.Operation, pipeline: Step, stage: str) -> None:
    """Run a manager that was made from `pipeline`, whole and with no dry run."""
    _Job.of(op, (pipeline,), stage).run_here(0, manager, op)


class _Job(NamedTuple):
    before: ir.Operation
    steps: tuple[Step, ...]
    stage: str
    seconds: float

    @staticmethod
    def of(op: ir.Operation, steps: tuple[Step, ...], stage: str) -> "_Job":
        guarded.check_undamaged()
        return _Job(op.clone(ip=False), steps, stage, _time_limit(op))  # It shares the weights.

    def run_here(self, place: int, manager: PassManager, op: ir.Operation) -> None:
        if failure := guarded.run_passes(manager, op, self.seconds):
            if failure.signal:
                guarded.give_up(self.error(place, failure.signal))
            raise PassError(self.stage, failure.diagnostics)

    def error(self, place: int, number: int) -> Error:
        """For the step at `place`, which the signal `number` has ended."""
        from torch_mlir_static.ir.reproducers import Message

        name = " or ".join(step.name for step in self.steps[place].passes())
        passes = tuple(inner for step in self.steps[: place + 1] for inner in step.nested or ())
        if number == signal.SIGVTALRM:
            problem = (
                f"torch-mlir's pass {name} did not end within {self.seconds:.3g} s of CPU time, in "
                f"the stage {self.stage!r}. {TIME_LIMIT_VARIABLE} sets that limit."
            )
            return PassTimeoutError(Message(problem, self.before, passes))
        cause = signal.Signals(number).name if number else "by an unknown signal"
        problem = f"torch-mlir crashed ({cause}) in its pass {name}, in the stage {self.stage!r}."
        return PassCrashError(Message(problem, self.before, passes))


def _makes_dry_runs() -> bool:
    text = os.environ.get(DRY_RUN_VARIABLE) or ("1" if guarded.leave is None else "0")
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
