"""Runs a pipeline in which our passes stand among torch-mlir's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import pass_runner
from torch_mlir_static.support.pipelines import Step
from torch_mlir_static_opt import table
from torch_mlir_static_opt.command import Command, is_ours
from torch_mlir_static_opt.diagnostics import Input
from torch_mlir_static_opt.instrumentation import Instrumentation


class Runner:
    """Raises `MLIRError` or the package's `Error` where a pass fails."""

    def __init__(self, command: Command, source: Input, instrumentation: Instrumentation) -> None:
        self._source = source
        self._command = command
        self._instrumentation = instrumentation
        self._verifies = command.is_on("verify-each", default=True)

    def run(self, root: ir.Module | ir.Operation) -> None:
        op, pipeline = root.operation, self._command.pipeline
        if pipeline is None:
            self._run_steps(root, [_nest_flag(step, op) for step in self._command.pass_flags])
        elif pipeline.name in (op.name, "any"):
            self._run_steps(root, pipeline.nested or ())
        else:
            raise InputError(f"can't run '{pipeline.name}' pass manager on '{op.name}' op")
        self._instrumentation.ensure_statistics(op)

    def _run_steps(self, root: ir.Module | ir.Operation, steps: Sequence[Step]) -> None:
        one_by_one = self._instrumentation.tells_passes_apart
        for is_separate, group in groupby(table.expand(steps), lambda s: one_by_one or is_ours(s)):
            if not is_separate:
                self._run_stock(root.operation, list(group))
                continue
            for options, alike in groupby(group, _options_of_compile):
                if options is None:
                    for step in alike:
                        self._run_one(root, step)
                else:
                    self._run_of_compile(root, list(alike))

    def _run_one(self, root: ir.Module | ir.Operation, step: Step) -> None:
        if step.nested is not None:
            for child in _children(root.operation, step.name):
                self._run_steps(child, step.nested)
        elif is_ours(step) and (function := table.find(step.name).function):
            _check_root(step, root)
            with self._around(step, root):
                function(root, **table.keywords(step))
        else:
            self._run_stock(root.operation, [step])

    def _run_of_compile(self, root: ir.Module | ir.Operation, steps: list[Step]) -> None:
        """Passes in a row with the same options share what they know beyond the IR."""
        from torch_mlir_static_opt import compiling

        _check_root(steps[0], root)
        if not compiling.has_work(root):
            return
        text = "\n".join(self._source.lines).encode()
        program = compiling.start(root, text, **table.keywords(steps[0]))
        for step in steps:
            with self._around(step, root):
                compiling.run(step.name, program)

    def _run_stock(self, op: ir.Operation, steps: list[Step]) -> None:
        pipeline = Step(op.name, nested=tuple(steps))
        manager = PassManager.parse(str(pipeline), op.context)
        manager.enable_verifier(self._verifies)
        self._instrumentation.attach(manager, steps[0].name)
        with self._instrumentation.timing(steps[0].name):
            pass_runner.run_manager(manager, op, pipeline, "running the pipeline")

    @contextmanager
    def _around(self, step: Step, root: ir.Module | ir.Operation) -> Iterator[None]:
        instrumentation = self._instrumentation
        with instrumentation.dumping(step, root.operation), instrumentation.timing(step.name):
            yield
            if self._verifies:
                root.operation.verify()


def _options_of_compile(step: Step) -> dict[str, Any] | None:
    """None for a step that is no pass of `compile`."""
    is_of_compile = step.nested is None and is_ours(step) and step.name not in table.OWN
    return table.keywords(step) if is_of_compile else None


def _check_root(step: Step, root: ir.Module | ir.Operation) -> None:
    if not table.find(step.name).is_light and root is root.operation:
        raise InputError(f"'{step.name}' runs on the top-level module, not on '{root.name}'")


def _nest_flag(step: Step, op: ir.Operation) -> Step:
    """A pass on functions, given as a flag, runs on each function."""
    if is_ours(step):
        return step
    try:
        PassManager.parse(f"{op.name}({step})", op.context)
    except ValueError:
        return Step("func.func", nested=(step,))
    return step


def _children(op: ir.Operation, name: str) -> Iterator[ir.Operation]:
    """The ops directly inside `op` on which a pipeline nested under `name` runs."""
    for region in op.regions:
        for block in region.blocks:
            for child in [view.operation for view in block.operations]:
                if name in (child.name, "any") and child.has_trait(ir.IsIsolatedFromAboveTrait):
                    yield child
