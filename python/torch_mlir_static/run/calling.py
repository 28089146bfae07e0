"""Calls a compiled entry point as its source model is called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from torch_mlir_static.guards import Guards
from torch_mlir_static.program import Entry
from torch_mlir_static.run import samples
from torch_mlir_static.run.convention import Convention
from torch_mlir_static.run.program import Program
from torch_mlir_static.run.state import State
from torch_mlir_static.support.arrays import Array

_ENFORCED = ("argument", "constraint")
"""Inputs are checked as they are converted, and the other guards watch a model that we copied."""


class Caller:
    def __init__(self, entry: Entry, program: Program, state: State) -> None:
        self._entry, self._program, self._state = entry, program, state
        self.convention = Convention(entry, program.signature)
        self._guards = Guards(guard for guard in entry.guards if guard.kind in _ENFORCED)

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Sequence[Any]:
        """One value for each input. Raises `InputError` for another structure."""
        if self._entry.trees is not None:
            return self._entry.trees.flatten(args, kwargs)
        return samples.of_call(args, kwargs, [port.name for port in self._entry.inputs])

    def call(self, values: Sequence[Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """`values` are what `flatten` gave. Raises an `Error` if the module cannot take them."""
        inputs = self.convention.accept(values)
        if self._entry.trees is None:
            args, kwargs = inputs, {}
        self._guards.enforce(*args, **kwargs)
        return self._run(inputs)

    def _run(self, inputs: Sequence[Array]) -> Any:
        """What the source model returns. A call that fails leaves the state as it was."""
        convention, trees = self.convention, self._entry.trees
        with self._state.lock:
            arguments = convention.arguments(inputs, self._state.values)
            results = convention.results(self._program(arguments))
            if not results.fits:
                raise convention.overflow()
            self._state.values.update(results.state)
        return results.outputs if trees is None else trees.rebuild(results.outputs)
