"""Traces a model to decomposed functional `aten` ops, and notes what the trace assumed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import torch

from torch_mlir_static.errors import DynamicShapeError, Error, GuardError, InputError
from torch_mlir_static.frontends.pytorch import decompositions, frames, internals
from torch_mlir_static.frontends.pytorch.complex import Pairs
from torch_mlir_static.frontends.pytorch.decompositions import functions
from torch_mlir_static.frontends.pytorch.decompositions.packed import PackedSequences
from torch_mlir_static.frontends.pytorch.models.results import Results, as_pairs
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace import checks, failures, memory, state
from torch_mlir_static.frontends.pytorch.trace.constants import Constants
from torch_mlir_static.frontends.pytorch.trace.loops import Loops
from torch_mlir_static.frontends.pytorch.trace.record import Condition, Plan, Question, Trace
from torch_mlir_static.frontends.pytorch.trace.substitution import LOCK, Substituting
from torch_mlir_static.guards.expressions import size
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.support.dim_names import size_of

_READ_VALUES = (
    torch.Tensor.tolist,
    torch.Tensor.numpy,
    torch.Tensor.__array__,
    torch.Tensor.__format__,
)


def attempt(model: Traceable, plan: Plan) -> Trace:
    """Trace `model`; again if it turns out to depend on something that the plan left out."""
    with LOCK:
        trace = checks.passing(lambda answers: _Session(model, plan, answers).run())
    examples = [example for _, example in model.call.tensors]
    state = {id(update.tensor) for update in trace.updates if plan.options.state}
    better = replace(
        plan,
        variable=plan.variable | (trace.resolved & state),
        counts_data=plan.counts_data
        or (not plan.options.pad and isinstance(trace.error, DynamicShapeError)),
        differentiates=plan.differentiates or trace.differentiates,
        strided=plan.strided or bool(trace.stride_use and any(map(memory.layout, examples))),
        twins={**plan.twins, **memory.twins(examples, trace.changed_inputs)},
    )
    return trace if better == plan else attempt(model, better)


class _Session(Substituting):
    def __init__(self, model: Traceable, plan: Plan, answers: checks.Answers) -> None:
        super().__init__(self._stand_in)
        self._model, self._plan = model, plan
        self._trace = trace = Trace(twins=plan.twins)
        self._message = ""
        self._running: Any = None
        self._failures: list[tuple[Exception, Origin, Question | None]] = []
        """The errors that eager would not have. The model may catch them."""
        self._stand_ins: dict[int, torch.Tensor] = {}
        self._tracer = internals.Tracer(
            on_node=self._note_node,
            on_guard=lambda *guard: trace.on_sizes.append(self._condition(*guard)),
            on_assert=self._note_assert,
            on_unanswered=self._note_failure,
            answers=answers,
        )
        self._constants = Constants(
            lambda use: trace.uses.append((use, self._origin())), plan.variable
        )
        self._loops = Loops(
            origin=self._origin,
            holders=lambda: [self.assigned, *trace.objects.snapshot.holders()],
            traced=self.map,
            known=self._constants.elements,
            on_refusal=self._note_failure,
        )
        self._rules = {
            **functions.RULES,
            **PackedSequences().rules,
            torch.Tensor.unbind: self._loops.unbind,
        }
        self._lifted: set[int] = set()
        self._strides = memory.StrideUses(self._origin, self._lifted)

    def run(self) -> Trace:
        trace, ended = self._trace, []
        try:
            self._run()
        except Exception as error:
            origin = self._model.origin() or frames.of_error(error, trace.objects.scopes)
            ended.append((error, origin, None))
        finally:
            self._tracer.close()
        # PyTorch catches some on purpose, and goes on in a way that is right for all data.
        felt = [
            each
            for each in self._failures
            if isinstance(each[0], Error) or frames.has_reached_model(each[0])
        ]
        if felt or ended:
            self._fail(*[*felt, *ended][0])
        self._failures.clear()
        return trace

    def _fail(self, error: Exception, origin: Origin, question: Question | None) -> None:
        trace = self._trace
        if isinstance(error, Error):
            trace.error = error
        else:
            trace.error = failures.explained(error, origin, self._model.advice)
            trace.error.__cause__, trace.question = error, question

    def _note_failure(self, error: Exception, condition: str | None = None) -> None:
        asker = frames.innermost()
        question = Question(condition, asker.f_code, asker.f_lasti) if condition and asker else None
        self._failures.append((error, self._origin(), question))

    def _note_node(self, node: torch.fx.Node) -> None:
        node.meta.update(origin=self._origin())
        self._loops.note_node(node)

    def _note_assert(self, text: str) -> None:
        self._loops.note_check()
        self._trace.on_data.append(self._condition(text))

    def _run(self) -> None:
        trace, plan = self._trace, self._plan
        table = decompositions.table_for(plan.options.target, plan.options.decomposed)
        table = internals.preferring(self._constants.rules(), table)
        pairs = Pairs(self._constants).rules() if plan.options.target.converts else {}
        named = {name: self._named_size(name) for name in plan.bounds}
        inputs = [self._fake_input(index, named) for index in range(len(plan.shapes))]
        with internals.intercepting_checks(self._check), internals.around_subgraphs(self._subgraph):
            trace.graph = self._tracer.trace(
                self._forward, inputs, table, pairs, plan.differentiates
            )
        trace.frozen |= {id(x): (x, Origin()) for x in trace.objects.scripted}
        if any(internals.mutates(node.target) for node in trace.graph.graph.nodes):
            raise InputError(
                "TorchScript or C++ code updates a tensor of the model in place, which a trace "
                "cannot follow. Call model.eval(), or pass the nn.Module that was scripted"
            )
        if plan.options.state:
            state.make_inputs(trace)
        trace.shapes = [tuple(map(internals.fixed, x.shape)) for x in inputs]
        trace.fixed = {name: n for name in named if (n := internals.fixed(named[name]))}

    def _named_size(self, name: str) -> Any:
        bound = self._plan.bounds[name]
        if bound.least == bound.most:
            return bound.most
        value = self._tracer.bounded_size(name, self._plan.sizes[name], bound.least, bound.most)
        self._trace.free_sizes[internals.symbol_name(value)] = self._model.named_sizes[name]
        return value

    def _fake_input(self, index: int, named: dict[str, Any]) -> torch.Tensor:
        reading, example = self._model.call.tensors[index]
        sizes: list[Any] = list(self._plan.shapes[index])
        for dim, formula in self._model.inputs[index].free_dims.items():
            sizes[dim] = size_of(formula, named) if sizes[dim] is None else sizes[dim]
        for dim in [dim for dim, known in enumerate(sizes) if known is None]:
            sizes[dim] = self._tracer.free_size(f"{index}_{dim}", self._model.hints[index][dim])
            self._trace.free_sizes[internals.symbol_name(sizes[dim])] = size(reading, dim)
        keeps_strides = self._plan.strided and bool(memory.layout(example))
        if keeps_strides and list(map(internals.fixed, sizes)) != list(example.shape):
            raise InputError(
                f"the results depend on the strides of the input {reading}, and its sizes vary. "
                f"Pass {reading}.contiguous()"
            )
        return self._tracer.fake(sizes, example, keeps_strides)

    def _forward(self, *inputs: torch.Tensor) -> list[torch.Tensor]:
        trace, model, options = self._trace, self._model, self._plan.options
        inputs = tuple(inputs[trace.twins.get(index, index)] for index in range(len(inputs)))
        args, kwargs = model.call.with_tensors(inputs)
        pairs = as_pairs(options.target, model.call)
        with self, trace.objects.observed(model.roots()):
            with functions.builtins_on_sizes(options.pad or self._plan.counts_data):
                returned = frames.run(model.function, args, kwargs)
            self._loops.check_ended()
            with internals.untraced():
                trace.stride_use = self._strides.first()
            trace.offset_use = self._strides.of_offset
            results = Results(returned, model.nesting, pairs)
            written = {key for key, x in self._stand_ins.items() if self._was_changed(key, x)}
            trace.updates = state.updates(model, trace, written, self.map)
            carried = state.new_values(trace, self.map) if options.state else []
        if not results.tensors:
            raise InputError(f"the model returns no tensor, but a {type(returned).__name__}")
        trace.output_names, trace.rebuild = results.names, results.rebuild
        own = ((i, x) for i, x in enumerate(inputs) if i not in trace.twins)
        trace.changed_inputs = [i for i, x in own if self._was_changed(id(x), x)]
        return [*map(self.map, results.tensors), *carried]

    @contextmanager
    def _subgraph(self) -> Iterator[None]:
        with self._trace.objects.unseen(), functions.builtins_on_sizes(False):
            yield

    def _was_changed(self, key: int, traced: torch.Tensor) -> bool:
        return key in self.assigned or internals.was_changed(traced)

    def _stand_in(self, tensor: torch.Tensor) -> torch.Tensor:
        if internals.is_traced(tensor) or not internals.is_in_model_code():
            return tensor
        if id(tensor) not in self._stand_ins:
            self._trace.frozen[id(tensor)] = tensor, self._origin()
            self._stand_ins[id(tensor)] = self._tracer.lift(tensor)
            self._lifted.add(id(self._stand_ins[id(tensor)]))
        return self._stand_ins[id(tensor)]

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        outer, self._running = self._running, function
        try:
            return self._loops.watch(lambda: self._call(function, *args, **kwargs), (args, kwargs))
        except Exception as error:
            if isinstance(error, internals.DATA_DEPENDENT_ERRORS) or function in _READ_VALUES:
                self._note_failure(error)
            raise
        finally:
            self._running = outer

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._trace.differentiates |= function is torch.autograd.grad
        if function in _READ_VALUES:
            name = function.__name__
            result = self._constants.apply(f"Tensor.{name}", function, *args, **kwargs)
            if result is not NotImplemented:
                return result
            return getattr(args[0], name)(*args[1:], **kwargs)
        rule = self._rules.get(function)
        result = rule(*args, **kwargs) if rule else NotImplemented
        if result is NotImplemented:
            has_shortcut = function in functions.SHORTCUT_EMPTIES
            with self._tracer.ignoring_empties() if has_shortcut else nullcontext():
                result = function(*args, **kwargs)
        self._strides.note(function, args, kwargs, result)
        return result

    def _check(self, check: Callable[[], None], is_of_torch: bool, message: Any) -> None:
        """Run a `torch._check`, and keep the words that torch would drop."""
        if is_of_torch:
            return check()
        self._message = str(message() if callable(message) else message or "")
        try:
            return check()
        except (RuntimeError, ValueError, IndexError, NotImplementedError):
            words = f": {self._message}" if self._message else ""
            problem = f"a check of the model fails for these input shapes{words}"
            raise GuardError(failures.at(self._origin(), problem)) from None
        finally:
            self._message = ""

    def _origin(self) -> Origin:
        return self._model.origin() or frames.here(self._trace.objects.scopes)

    def _condition(self, text: str, is_required: bool = True) -> Condition:
        asker = getattr(self._running, "__name__", "")
        return Condition(text, self._origin(), self._message, is_required, asker)
