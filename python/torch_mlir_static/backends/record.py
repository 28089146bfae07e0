"""The record that describes one back end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch_mlir import ir

from torch_mlir_static.program import Program, Target
from torch_mlir_static.rewrite import Rules

Step = Callable[[ir.Module], object]


@dataclass(frozen=True, kw_only=True, eq=False)
class Backend(Target):
    """Its fields are in the order of their use."""

    place: int = 100
    """Where it stands in a list of output types."""
    control_flow: Sequence[Step] = ()
    """What rids a module of the loops and branches that the conversion lacks."""
    rules: Rules
    """The rewrites from `aten` ops to `aten` ops."""
    last_steps: Sequence[Step] = ()
    """Rewrites that folding would undo, so that they come after the last."""
    pipeline: Sequence[str] = ()
    """torch-mlir's passes that convert the module."""
    finish: Callable[[Program], None] = lambda _: None
    """Corrects what those passes emit."""
    validate: Callable[[Program], None] = lambda _: None
    """Raises `LoweringError` unless the module is what the output type promises."""
    to_linalg: Step = lambda _: None
    """Brings the result to linalg on tensors, for running it."""

    @property
    def kept_ops(self) -> tuple[str, ...]:
        return self.rules.kept_ops


def per_function(*passes: str) -> list[str]:
    """`passes`, as steps of a pipeline on a module."""
    return [f"func.func({name})" for name in passes]
