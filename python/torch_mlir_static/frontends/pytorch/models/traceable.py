"""A model made ready to trace, whatever form it came in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.pytorch.models import structure
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.frontends.pytorch.models.results import Nesting
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.expressions import Expr, UnreadableError, parse, size
from torch_mlir_static.guards.symbols import Symbols, symbol
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Fold, Port


@dataclass
class Traceable:
    function: Callable[..., Any]
    call: Call
    inputs: tuple[Port, ...]
    """One for each of `call.tensors`, as pinned."""
    hints: Sequence[Sequence[int]]
    """A likely value of each size. For a free dim, it picks the branches that are traced."""
    watched: Any = None
    """The caller's object, which the guards watch. None for a file."""
    tensors: Sequence[tuple[str, torch.Tensor]] = ()
    """The model's parameters and buffers, with their names in its `state_dict`."""
    nesting: Nesting | None = None
    """For a `function` that returns a flat list in the place of the model's own structure."""
    constraints: list[Guard] = field(default_factory=list)
    """What the model already assumes of its free dims."""
    origin: Callable[[], Origin | None] = lambda: None
    """The source of the op that now runs, for a model that has no Python code of its own."""
    advice: str = ""
    """Added to the message if the trace fails."""
    folds: Iterable[Fold] = ()
    """What running `function` has resolved by itself."""
    dynamic_values: int | None = None
    """How many values were dynamic before the pins, for a model that came as a graph."""

    @cached_property
    def formulas(self) -> list[tuple[Expr, Any]]:
        """Each free size of an input that has a name, with its formula in symbols."""
        return [
            (size(reading, dim), _formula(text))
            for (reading, _), port in zip(self.call.tensors, self.inputs, strict=True)
            for dim, text in port.free_dims.items()
        ]

    @cached_property
    def named_sizes(self) -> dict[str, Expr]:
        """The value of each name in `formulas`, from the sizes of the inputs."""
        symbols = Symbols({})
        symbols.bind(self.formulas)
        return symbols.definitions

    def roots(self) -> dict[str, Any]:
        """What the guards watch, by path: the model, and arguments such as modules."""
        leaves = {
            str(reading): value
            for reading, value in self.call.values
            if structure.parts(value) is None and not isinstance(value, torch.Tensor)
        }
        name = "self" if "model" in leaves else "model"
        return {name: self.watched, **leaves}


def _formula(text: str) -> Any:
    try:
        return parse(text, lambda name: symbol(name) if name.isidentifier() else None)
    except UnreadableError:
        return symbol(text)


def require_fit(call: Call, pins: Pins) -> None:
    """Raise `InputError` if one of the caller's examples contradicts a number in a pin."""
    written = pins.by_position(call.free_specs())
    shapes = [written.get(index, tuple(x.shape)) for index, (_, x) in enumerate(call.tensors)]
    for spec, fits, (_, example) in zip(
        call.specs(shapes), call.fits(shapes), call.tensors, strict=True
    ):
        if not fits:
            raise InputError(
                f"input {spec.name!r} is pinned to {spec.describe_shape()}, "
                f"but its example has the shape {list(example.shape)}"
            )
