"""Traces a model once, to decomposed functional `aten` ops, and notes what the trace assumed."""

from __future__ import annotations

import inspect
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from traceback import walk_stack
from typing import Any

import torch
from torch import fx
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from torch_mlir_static.errors import DynamicShapeError, Error, GuardError, InputError
from torch_mlir_static.frontends.pytorch import decompositions, frames, internals
from torch_mlir_static.frontends.pytorch.constants import Constants, Use
from torch_mlir_static.frontends.pytorch.results import Rebuild, Results
from torch_mlir_static.frontends.pytorch.state import State
from torch_mlir_static.frontends.pytorch.subject import Subject
from torch_mlir_static.guards.expressions import Expr, size
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Target
from torch_mlir_static.report import Cause, Kind, Report
from torch_mlir_static.report.sources import source_line

LOCK = threading.RLock()
"""Held while a model runs: PyTorch's tracing switches are global, and so are our patches."""

_READ_VALUES = (torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__)
_SET_DATA = inspect.getattr_static(torch.Tensor, "data").__set__


@dataclass(frozen=True)
class Condition:
    """Something that the trace took to be true."""

    text: str
    """Python, in the names of symbols."""
    origin: Origin
    message: str


@dataclass
class Trace:
    graph: fx.GraphModule = field(init=False)
    shapes: list[Shape] = field(init=False)
    """Those of the inputs, with each free dim that the model fixes."""
    output_names: list[str] = field(init=False)
    rebuild: Rebuild = field(init=False)
    state: State = field(default_factory=State)
    free_sizes: dict[str, Expr] = field(default_factory=dict)
    """The input size that each symbol stands for."""
    on_sizes: list[Condition] = field(default_factory=list)
    on_data: list[Condition] = field(default_factory=list)
    frozen: dict[int, tuple[torch.Tensor, Origin]] = field(default_factory=dict)
    """The real tensors that the model used, by id, with their first use."""
    uses: list[tuple[Use, Origin]] = field(default_factory=list)
    """Where values of frozen tensors became numbers or shapes."""
    changed_state: list[torch.Tensor] = field(default_factory=list)
    changed_inputs: list[int] = field(default_factory=list)


class Substituting(TorchFunctionMode):
    """Hands each torch function `substitute(tensor)` in the place of `tensor`.

    The model keeps its own tensors throughout, so nothing of it has to be swapped or copied.
    """

    def __init__(self, substitute: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self._substitute = substitute
        self.assigned: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        """Each tensor whose `.data` was assigned, by its id, with its new value."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if torch.compiler.is_dynamo_compiling():  # In the body of `torch.cond` or its kin.
            return func(*args, **(kwargs or {}))
        if func == _SET_DATA:  # A trace would miss it, and eager would change the caller's tensor.
            self.map(args[0])
            self.assigned[id(args[0])] = args[0], self.map(args[1])
            return None
        return self.call(func, *self.map(args), **self.map(kwargs or {}))

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def map(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            is_assigned = id(value) in self.assigned
            return self.assigned[id(value)][1] if is_assigned else self._substitute(value)
        if isinstance(value, slice):
            return slice(*self.map((value.start, value.stop, value.step)))
        if isinstance(value, dict):
            return {key: self.map(item) for key, item in value.items()}
        if isinstance(value, list | tuple) and not isinstance(value, torch.Size):
            items = [self.map(item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        return value


def trace(subject: Subject, shapes: Sequence[Shape], target: Target) -> Trace:
    """Trace `subject` on inputs of `shapes`. Raises an `Error` that names the model's line."""
    with LOCK:
        return _Session(subject).run(shapes, target)


class _Session(Substituting):
    def __init__(self, subject: Subject) -> None:
        super().__init__(self._stand_in)
        self._subject = subject
        self._trace = trace = Trace()
        self._message = ""
        self._stand_ins: dict[int, torch.Tensor] = {}
        self._tracer = internals.Tracer(
            on_node=lambda node: node.meta.update(origin=self._origin()),
            on_guard=lambda text: trace.on_sizes.append(self._condition(text)),
            on_assert=lambda text: trace.on_data.append(self._condition(text)),
        )
        self._constants = Constants(
            self._tracer, lambda use: trace.uses.append((use, self._origin()))
        )

    def run(self, shapes: Sequence[Shape], target: Target) -> Trace:
        table = decompositions.table_for(target)
        table = {**table, **self._constants.rules(table)}
        inputs = [self._fake_input(index, shape) for index, shape in enumerate(shapes)]
        try:
            with (
                internals.intercepting_checks(self._check),
                internals.around_subgraphs(self._trace.state.unseen),
            ):
                self._trace.graph = self._tracer.trace(self._forward, inputs, table)
        except Error:
            raise
        except Exception as error:
            raise self._explained(error) from error
        self._trace.frozen |= {id(x): (x, Origin()) for x in self._trace.state.scripted}
        if any(internals.mutates(node.target) for node in self._trace.graph.graph.nodes):
            raise InputError(
                "TorchScript or C++ code updates a tensor of the model in place, which a trace "
                "cannot follow. Call model.eval(), or pass the nn.Module that was scripted"
            )
        self._trace.shapes = [tuple(map(internals.fixed, x.shape)) for x in inputs]
        return self._trace

    def _fake_input(self, index: int, shape: Shape) -> torch.Tensor:
        reading, example = self._subject.call.tensors[index]
        sizes: list[Any] = list(shape)
        for dim in (dim for dim, pinned in enumerate(shape) if pinned is None):
            sizes[dim] = self._tracer.free_size(f"{index}_{dim}", self._subject.hints[index][dim])
            self._trace.free_sizes[internals.symbol_name(sizes[dim])] = size(reading, dim)
        return self._tracer.fake(sizes, example)

    def _forward(self, *inputs: torch.Tensor) -> list[torch.Tensor]:
        trace, subject = self._trace, self._subject
        args, kwargs = subject.call.with_tensors(inputs)
        with self, trace.state.watching(subject.roots()):
            returned = frames.run(subject.function, args, kwargs)
            results = Results(returned, subject.nesting)
        outputs, trace.output_names, trace.rebuild = results.tensors, results.names, results.rebuild
        if not outputs:
            raise InputError(f"the model returns no tensor, but a {type(returned).__name__}")
        trace.changed_inputs = [i for i, x in enumerate(inputs) if self._was_changed(id(x), x)]
        changed = [key for key, x in self._stand_ins.items() if self._was_changed(key, x)]
        trace.changed_state = [trace.frozen[key][0] for key in changed]
        return [self.map(output) for output in outputs]

    def _was_changed(self, key: int, traced: torch.Tensor) -> bool:
        return key in self.assigned or internals.was_changed(traced)

    def _stand_in(self, tensor: torch.Tensor) -> torch.Tensor:
        if internals.is_traced(tensor) or not internals.is_in_model_code():
            return tensor
        if id(tensor) not in self._stand_ins:
            self._trace.frozen[id(tensor)] = tensor, self._origin()
            self._stand_ins[id(tensor)] = self._tracer.lift(tensor)
        return self._stand_ins[id(tensor)]

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if function in _READ_VALUES:
            name = function.__name__
            result = self._constants.apply(f"Tensor.{name}", function, *args, **kwargs)
            if result is not NotImplemented:
                return result
            return getattr(args[0], name)(*args[1:], **kwargs)
        if function is functional.one_hot:
            function = _one_hot
        if function is internals.PYTHON_ASSERT:
            is_tensor = isinstance(args[0], torch.Tensor)
            function = internals.assert_tensor if is_tensor else internals.check
        return function(*args, **kwargs)

    def _check(self, check: Callable[[], None], condition: Any, message: Any) -> None:
        """Run a `torch._check`, and keep the words that torch would drop."""
        callers = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(2)))
        if frames.is_torch(next(file for file in callers if file != torch.__file__)):
            return check()
        self._message = str(message() if callable(message) else message or "")
        try:
            return check()
        except (RuntimeError, ValueError, IndexError, NotImplementedError):
            words = f": {self._message}" if self._message else ""
            problem = f"a check of the model fails for these input shapes{words}"
            raise GuardError(_at(self._origin(), problem)) from None
        finally:
            self._message = ""

    def _origin(self) -> Origin:
        return self._subject.origin() or frames.here(self._trace.state.scopes)

    def _condition(self, text: str) -> Condition:
        return Condition(text, self._origin(), self._message)

    def _explained(self, error: Exception) -> Error:
        origin = self._subject.origin() or frames.of_error(error, self._trace.state.scopes)
        if isinstance(error, internals.DATA_DEPENDENT_ERRORS):
            return _branch_on_data(origin)
        reason = frames.first_lines(error, 4)
        problem = f"the model cannot be traced with these inputs: {type(error).__name__}: {reason}"
        return InputError(_at(origin, problem) + self._subject.advice)


def _one_hot(tensor: torch.Tensor, num_classes: Any = -1) -> Any:
    """PyTorch counts the classes in C++, where a constant tensor has no values."""
    if isinstance(num_classes, int) and num_classes == -1:
        num_classes = tensor.max().item() + 1
    return functional.one_hot(tensor, num_classes)


def _branch_on_data(origin: Origin) -> Error:
    cause = Cause(
        Kind.DATA_DEPENDENT,
        op="aten.item",
        location=str(origin),
        reason="Python needs a value that depends on the input's data here, to branch or to "
        "count, so no one graph holds for all inputs",
        hint="use torch.where or torch.cond, or state what always holds with torch._check",
        affected=0,
        origin=origin,
        source_line=source_line(origin.file, origin.line),
    )
    return DynamicShapeError(Report((cause,)))


def _at(origin: Origin, problem: str) -> str:
    line = source_line(origin.file, origin.line)
    return f"{origin}: " * bool(origin.file) + problem + f"\n    {line}" * bool(line)
