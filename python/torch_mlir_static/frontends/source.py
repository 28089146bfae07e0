"""What a frontend is asked for, and what it hands to the pipeline."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.pins import InputSpec, Pins
from torch_mlir_static.targets import Target

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch_mlir import ir

    from torch_mlir_static.guards import Guards

    Arrays = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Request:
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    pins: Pins = field(default_factory=Pins)
    target: Target = Target.TORCH
    runtime_asserts: bool = False
    record_folds: bool = False
    """Whether `Source.folds` is wanted."""


@dataclass(frozen=True)
class Fold:
    """A shape computation that was resolved: this `op` is `value` because `reason`."""

    op: str
    origin: Origin
    value: str
    reason: str


@dataclass
class Source:
    module: ir.Module
    """Torch-dialect IR with pinned arguments, in a context of its own; the pipeline changes it."""
    inputs: tuple[InputSpec, ...]
    """One for each argument of the entry function, as pinned."""
    dynamic_before: int
    """How many values had a dynamic shape before anything was pinned or resolved."""
    examples: Arrays | None = None
    """The caller's example inputs, one for each of `inputs`."""
    reference: Callable[[Arrays], Arrays] | None = None
    """Runs the source model: flat inputs to flat outputs. None for IR, which has no runtime."""
    guards: Guards | None = None
    """What the frontend assumed. None means the shapes and dtypes of `inputs` and no more."""
    folds: list[Fold] = field(default_factory=list)
    """What the frontend resolved by itself."""
