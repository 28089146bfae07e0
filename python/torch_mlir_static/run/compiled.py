"""The result of a compilation."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from torch_mlir import ir

from torch_mlir_static import run
from torch_mlir_static.guards import Guards
from torch_mlir_static.program import Port, Program
from torch_mlir_static.report import Report
from torch_mlir_static.run import saving
from torch_mlir_static.run.ports import ports_of
from torch_mlir_static.run.state import State

if TYPE_CHECKING:
    from torch_mlir_static.run.calling import Caller
    from torch_mlir_static.run.verification import Verification


class OutputType(str):
    """The name of an output type, with the `name` and `value` of an enum's member."""

    @property
    def name(self) -> str:
        return self.removesuffix("-on-tensors").upper()

    @property
    def value(self) -> str:
        return str(self)


@dataclass(frozen=True, eq=False)
class Compiled:
    module: ir.Module = field(repr=False)
    output_type: OutputType
    report: Report = field(repr=False)
    """What stayed dynamic, and why."""
    guards: Guards = field(repr=False)
    """What the module assumes."""
    source: Program = field(repr=False)
    state: State = field(repr=False, default_factory=lambda: State({}))

    @staticmethod
    def of(program: Program, state: State | None = None) -> Compiled:
        """The result for a program that has been through all passes."""
        assert program.report is not None
        output_type = OutputType(program.target.name)
        state = state or State(program.main.state)
        guards = program.main.guards
        return Compiled(program.module, output_type, program.report, guards, program, state)

    @property
    def inputs(self) -> tuple[Port, ...]:
        """The arguments of the module's function, as it takes them."""
        return ports_of(self.source.main, self.source.function(self.source.main))[0]

    @property
    def outputs(self) -> tuple[Port, ...]:
        """The results of the module's function, as it gives them."""
        return ports_of(self.source.main, self.source.function(self.source.main))[1]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run the module on the CPU. It takes and returns what the source model does.

        Raises:
            GuardError: A size passes its bound, or the call breaks another assumption.
            InputError: An input has the wrong structure, dtype or shape.
        """
        return self.caller.call(self.caller.flatten(args, kwargs), args, kwargs)

    def reset(self) -> None:
        """Give the state its first values again."""
        self.state.reset()

    @cached_property
    def caller(self) -> Caller:
        from torch_mlir_static.run.calling import Caller

        return Caller(self.source.main, run.Program(self.module, self.output_type), self.state)

    def save(self, path: str | os.PathLike[str], *, locations: bool = False) -> None:
        """Write the module atomically: as text, or in the format `.mlirbc`, `.tosa` or `.vhlo`.

        Bytecode always keeps the source locations, and text does with `locations`.
        External weights go beside it, to a file of the same name that ends in `.safetensors`.
        """
        saving.save(replace(self.source, module=self.module), path, locations)

    def verify(self, *args: Any, **options: Any) -> Verification:
        """Run the module on the CPU and compare its results with the source model's."""
        from torch_mlir_static.run.verification import verify

        return verify(self, *args, **options)
