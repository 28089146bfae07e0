"""An entry point: its ports, and all that a call of it must know."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from torch_mlir_static.guards import Guards
from torch_mlir_static.ir.types import Shape, TensorType

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch_mlir import ir

    from torch_mlir_static.support.coding import Coding

    Arrays = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Port:
    """One input or output of a model."""

    name: str
    shape: Shape | None
    """None for a free dim, or for the whole where the rank is unknown or it is no tensor."""
    dtype: str | None
    """NumPy's name for the element type."""
    dim_names: tuple[str | None, ...] = ()
    """For each dim, its name or a formula such as `n + 1`: the caller's, else the model's own."""
    is_tensor: bool = True
    scale: float | None = None
    """Where the module takes or gives quantized values: what one step of them stands for."""
    zero_point: int | None = None

    def dim_name(self, axis: int) -> str | None:
        return self.dim_names[axis] if axis < len(self.dim_names) else None

    @property
    def free_dims(self) -> dict[int, str]:
        """The name or formula of each free dim that has one, by axis."""
        dims = zip(self.shape or (), self.dim_names, strict=False)
        return {axis: name for axis, (size, name) in enumerate(dims) if size is None and name}

    def describe_shape(self) -> str:
        """Such as `[batch, 128, ?]`."""
        if self.shape is None:
            return "of unknown rank"
        sizes = (
            (self.dim_name(axis) or "?") if size is None else str(size)
            for axis, size in enumerate(self.shape)
        )
        return f"[{', '.join(sizes)}]"


@dataclass(frozen=True)
class Bound:
    """The range of a named size."""

    least: int
    most: int


@dataclass(frozen=True)
class Padding:
    """How a padded function is called: see `docs/padding.md`."""

    sizes: tuple[str, ...]
    """The names whose true values the argument `sizes` holds. Without any, it is absent."""
    data_bounds: Mapping[str, int]
    """The bounds that the caller gave for sizes that depend on data."""


class Trees(Protocol):
    """Between the nested values of a model's own call and flat arrays."""

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arrays:
        """One array for each input. Raises `InputError` for another structure."""

    def rebuild(self, outputs: Arrays) -> Any:
        """What the model would return."""


@dataclass
class Entry:
    """A function that is called from outside, and the model that it stands for."""

    name: str
    inputs: tuple[Port, ...]
    """One for each argument, as pinned."""
    examples: Arrays | None = None
    """The caller's example inputs, one for each of `inputs`."""
    reference: Callable[[Arrays], Arrays] | None = None
    """Runs the source model: flat inputs to flat outputs. None for IR, which has no runtime."""
    guards: Guards = field(default_factory=Guards)
    """What has been assumed so far."""
    output_names: tuple[str, ...] = ()
    """The source's name for each output. Empty where it has none."""
    trees: Trees | None = None
    """None for a model that takes and gives a flat list of arrays."""
    state: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The first values of the buffers that follow the inputs and the outputs, sorted by name."""
    bounds: Mapping[str, Bound] = field(default_factory=dict)
    """For the names in the `dim_names` of the inputs' free dims."""
    padding: Padding | None = None
    """None unless padding has changed the function's signature."""
    result_dtypes: tuple[str | None, ...] = ()
    """Of each result, before a back end narrows it or drops its sign."""
    byte_outputs: Mapping[int, str] = field(default_factory=dict)
    """By place, the dtype of each output that the function gives as int8, for lack of its own."""
    weights: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The weights that have become the last arguments, sorted by name."""
    frozen: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The shape of each tensor of a PyTorch model that the function takes to be constant."""
    input_codings: Mapping[int, Coding] = field(default_factory=dict)
    """By place, the inputs that the function takes as int8 codes."""
    output_codings: Mapping[int, Coding] = field(default_factory=dict)
    output_steps: Mapping[int, float] = field(default_factory=dict)
    """By place, the distance between two values of each output that is quantized."""

    def own_counts(self, function: ir.Operation) -> tuple[int, int]:
        """How many arguments and results of `function` are the model's own inputs and outputs."""
        type = function.attributes["function_type"].value
        arguments, results = self._added_names(type)
        return len(type.inputs) - len(arguments), len(type.results) - len(results)

    def port_names(self, function: ir.Operation) -> tuple[list[str], list[str]]:
        """The names of all arguments and of all results of `function`, which is this entry's.

        No two arguments share a name, nor do two results.
        """
        type = function.attributes["function_type"].value
        arguments, results = self._added_names(type)
        return (
            _names("input", [port.name for port in self.inputs], arguments, len(type.inputs)),
            _names("output", self.output_names, results, len(type.results)),
        )

    def _added_names(self, type: ir.FunctionType) -> tuple[list[str], list[str]]:
        sizes = ["sizes"] if self.padding and self.padding.sizes else []
        checks = ["fits"] if self.padding else []
        if self.padding and _rank(type.results[len(type.results) - 1]):
            checks.append("shapes")
        return [*self.state, *sizes, *self.weights], [*self.state, *checks]


def _names(kind: str, own: Sequence[str], trailing: Sequence[str], count: int) -> list[str]:
    """`count` distinct names: the model's own or numbered ones, then `trailing`."""
    wanted = [
        own[place] if place < len(own) and own[place] else f"{kind}_{place}"
        for place in range(count - len(trailing))
    ]
    wanted += trailing
    taken: dict[str, None] = {}
    for name in wanted:
        others = (f"{name}_{number}" for number in itertools.count(1))
        free = (other for other in others if other not in taken and other not in wanted)
        taken[next(free) if name in taken else name] = None
    return list(taken)


def _rank(type: ir.Type) -> int:
    tensor = TensorType.of(type)
    return len(tensor.shape or () if tensor else type.shape)
