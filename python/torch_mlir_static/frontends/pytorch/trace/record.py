"""What a trace is asked for, and what it finds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import torch
from torch import fx

from torch_mlir_static.errors import Error
from torch_mlir_static.frontends.pytorch.models.results import Rebuild
from torch_mlir_static.frontends.pytorch.trace.constants import Use
from torch_mlir_static.frontends.pytorch.trace.objects import Objects
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards.expressions import Expr
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Bound


@dataclass(frozen=True)
class Plan:
    shapes: Sequence[Shape]
    options: Request
    bounds: Mapping[str, Bound] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)
    """A value of each bounded name. It picks the branches that are traced."""
    variable: frozenset[int] = frozenset()
    """The ids of the model's tensors whose present values the trace must not rely on."""
    counts_data: bool = False
    """Whether the model may take `len` of a tensor whose size depends on data."""
    differentiates: bool = False
    strided: bool = False
    """Whether the inputs have the strides of their examples. If not, they are contiguous."""
    twins: Mapping[int, int] = field(default_factory=dict)
    """The inputs that are another one, by position."""


@dataclass(frozen=True)
class Condition:
    """Something that the trace took to be true."""

    text: str
    """Python, in the names of symbols."""
    origin: Origin
    message: str
    is_required: bool = False
    """Whether the model fails without it. If not, it may just take another path."""
    asker: str = ""
    """The function of PyTorch that asked. Empty for the model's own code."""


@dataclass(frozen=True)
class Question:
    """A condition on data, and the step of the model's code that asks for it."""

    text: str
    code: CodeType
    offset: int


@dataclass(frozen=True, eq=False)
class Update:
    """A tensor of the model that a call writes to, or puts another in the place of."""

    name: str
    tensor: torch.Tensor
    current: Callable[[], Any]
    """Reads what the model now keeps in the place of `tensor`."""
    is_in_place: bool


@dataclass
class Trace:
    graph: fx.GraphModule = field(init=False)
    shapes: list[Shape] = field(init=False)
    """Those of the inputs, with each free dim that the model fixes."""
    output_names: list[str] = field(init=False)
    rebuild: Rebuild = field(init=False)
    error: Error | None = None
    """Why the trace ended early. It then has no graph, and its conditions lead to the error."""
    question: Question | None = None
    """The condition on data that ended the trace, if one did."""
    objects: Objects = field(default_factory=Objects)
    free_sizes: dict[str, Expr] = field(default_factory=dict)
    """The input size that each symbol stands for."""
    fixed: dict[str, int] = field(default_factory=dict)
    """The bounded names that the conditions leave just one value."""
    on_sizes: list[Condition] = field(default_factory=list)
    on_data: list[Condition] = field(default_factory=list)
    frozen: dict[int, tuple[torch.Tensor, Origin]] = field(default_factory=dict)
    """The real tensors that the model used, by id, with their first use."""
    uses: list[tuple[Use, Origin]] = field(default_factory=list)
    """Where values of frozen tensors became numbers or shapes."""
    updates: list[Update] = field(default_factory=list)
    """Sorted by name. With `Options.state`, they follow the graph's inputs and outputs."""
    changed_inputs: list[int] = field(default_factory=list)
    twins: Mapping[int, int] = field(default_factory=dict)
    differentiates: bool = False
    """Whether the model takes a gradient."""
    offset_use: Origin | None = None
    """A place that makes the results depend on where in their storage the inputs start."""
    stride_use: Origin | None = None
    """A place that makes the results depend on the inputs' strides."""
    changed_attributes: list[str] = field(default_factory=list)
    """With `Options.state`, the paths of other values that the model reads and then changes."""

    @property
    def resolved(self) -> set[int]:
        """The ids of the tensors whose values became numbers or shapes."""
        return {id(tensor) for use, _ in self.uses for tensor in use.sources}
