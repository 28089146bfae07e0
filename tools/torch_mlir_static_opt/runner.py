"""Runs a pipeline in which our passes stand among stock's."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import InputError
from torch_mlir_static_opt import table
from torch_mlir_static_opt.command import Command, is_ours
from torch_mlir_static_opt.pipelines import Step
from torch_mlir_static_opt.watching import Watcher


class Runner:
    """Raises `MLIRError` or the package's `Error` where a pass fails."""

    def __init__(self, command: Command, watcher: Watcher) -> None:
        self._command = command
        self._watcher = watcher
        self._verifies = command.is_on("verify-each", default=True)

    def run(self, root: ir.Module | ir.Operation) -> None:
        op, pipeline = root.operation, self._command.pipeline
        if pipeline is None:
            self._run_steps(root, [_nest_flag(step, op) for step in self._command.pass_flags])
        elif pipeline.name in (op.name, "any"):
            self._run_steps(root, pipeline.nested or ())
        else:
            raise InputError(f"can't run '{pipeline.name}' pass manager on '{op.name}' op")
        self._watcher.ensure_statistics(op)

    def _run_steps(self, root: ir.Module | ir.Operation, steps: Sequence[Step]) -> None:
        one_by_one = self._watcher.tells_passes_apart
        for is_separate, group in groupby(steps, lambda step: one_by_one or is_ours(step)):
            if not is_separate:
                self._run_stock(root.operation, list(group))
                continue
            for step in group:
                if step.nested is not None:
                    for child in _children(root.operation, step.name):
                        self._run_steps(child, step.nested)
                elif is_ours(step):
                    self._run_ours(root, step)
                else:
                    self._run_stock(root.operation, [step])

    def _run_stock(self, op: ir.Operation, steps: list[Step]) -> None:
        manager = PassManager.parse(str(Step(op.name, nested=tuple(steps))), op.context)
        manager.enable_verifier(self._verifies)
        self._watcher.attach(manager, steps[0].name)
        with self._watcher.timing(steps[0].name):
            manager.run(op)

    def _run_ours(self, root: ir.Module | ir.Operation, step: Step) -> None:
        with self._watcher.dumping(step, root.operation), self._watcher.timing(step.name):
            table.run(step, root)
            if self._verifies:
                root.operation.verify()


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
