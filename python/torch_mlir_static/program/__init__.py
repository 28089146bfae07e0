"""What flows from pass to pass: a module, its entry points, and what it is compiled for."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torch_mlir_static.ir import modules, ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program.entry import Bound, Entry, Padding, Port, Trees
from torch_mlir_static.program.options import Feature, Options, Target

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch_mlir import ir

    from torch_mlir_static.program.entry import Arrays as Arrays
    from torch_mlir_static.report import Report

__all__ = [
    "Bound",
    "Entry",
    "Feature",
    "Fold",
    "Options",
    "Padding",
    "Pass",
    "Port",
    "Program",
    "Prospect",
    "Target",
    "Trees",
]


@dataclass(frozen=True)
class Prospect:
    """What padding found in a module that it left as it was."""

    names: Mapping[str, Origin]
    """The sizes that depend on data, by their keys in `max_dims`."""
    unbounded: Sequence[str]
    """Those of `names` that need a bound and have none."""
    refusal: str
    """Which op cannot be padded and why, if there is one."""


@dataclass(frozen=True)
class Fold:
    """A shape computation that was resolved: this `op` is `value` because `reason`."""

    op: str
    origin: Origin
    value: str
    reason: str


@dataclass
class Program:
    module: ir.Module
    """In a context of its own. Each pass changes it in place."""
    entries: list[Entry]
    options: Options
    dynamic_before: int
    """How many values had a dynamic shape before anything was pinned or resolved."""
    folds: list[Fold] = field(default_factory=list)
    weights: dict[str, ir.Attribute] = field(default_factory=dict)
    """The value of each literal that is one of the model's weights, by the source's name for it."""
    arrays: dict[ir.Attribute, NDArray[Any]] = field(default_factory=dict)
    """The elements of the literals that a frontend had at hand, which are slow to read from IR."""
    started: float = field(default_factory=time.perf_counter)
    prospect: Prospect | None = None
    report: Report | None = None
    """What stayed dynamic, once that is checked."""
    resolved: ir.Module | None = None
    """The module as the back end got it, kept until that is done, to say why it failed."""

    @staticmethod
    def of(module: ir.Module, options: Options) -> Program:
        """For IR that no frontend has read. Its entry point says nothing of its ports."""
        entry = Entry(ops.symbol(ops.entry_function(module)), ())
        return Program(module, [entry], options, modules.count_dynamic(module))

    @property
    def target(self) -> Target:
        return self.options.target

    @property
    def main(self) -> Entry:
        """The entry point that a caller means where they name none."""
        return self.entries[0]

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self.main.inputs

    @property
    def examples(self) -> Arrays | None:
        return self.main.examples

    @property
    def reference(self) -> Callable[[Arrays], Arrays] | None:
        return self.main.reference

    def function(self, entry: Entry) -> ir.Operation:
        return next(f for f in ops.functions(self.module) if ops.symbol(f) == entry.name)


@dataclass(frozen=True)
class Pass:
    """One step of `compile`, which the opt driver runs as `--torch-static-<name>`."""

    name: str
    run: Callable[[Program], None]
    """The first line of its docstring is the pass's summary."""
    activity: str
    """What a progress display shows. `{target}` stands for the output type."""
