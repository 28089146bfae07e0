"""A trace to functional `aten` ops on fake tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import sympy
import torch
from torch import _meta_registrations, fx
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import LocalSource
from torch._export import utils as export_utils
from torch._export.non_strict_utils import _NonStrictTorchFunctionHandler, _override_builtin_ops
from torch._export.utils import _compiling_state_context, _special_op_to_preserve_cia
from torch._guards import TracingContext, tracing
from torch._higher_order_ops import effects
from torch._subclasses import fake_tensor, functional_tensor
from torch.export._trace import _ignore_backend_decomps
from torch.export.exported_program import _split_decomp_table_to_cia_and_python_decomp
from torch.fx.experimental import _config as shapes_config
from torch.fx.experimental import proxy_tensor, symbolic_shapes
from torch.utils._sympy.printers import PythonPrinter

from torch_mlir_static.frontends.pytorch import logs
from torch_mlir_static.frontends.pytorch.internals.failing import loud
from torch_mlir_static.frontends.pytorch.internals.hooks import (
    share_size_arithmetic,
    untraced,
    untransformed,
)
from torch_mlir_static.frontends.pytorch.internals.overriding import composite_rules
from torch_mlir_static.frontends.pytorch.internals.questions import Question, asks_whether_empty
from torch_mlir_static.frontends.pytorch.internals.tables import Table, is_aten, preferring


class _NotingList(list[Any]):
    note: Callable[[Any], None]

    def append(self, guard: Any) -> None:
        super().append(guard)
        self.note(guard.expr)


class Tracer:
    """One trace to functional `aten` ops on fake tensors, under the rules of `torch.export`.

    `on_node` sees each node as it is made. `on_guard` and `on_assert` see each condition, on
    input sizes and on data, as Python text in the names of `symbol_name`. `on_guard` is also told
    whether the trace would fail without it. `answers` has the truth of some conditions on data.
    `on_unanswered` sees the error for any other, and its text if it is a yes or a no.
    """

    @loud
    def __init__(
        self,
        on_node: Callable[[fx.Node], None],
        on_guard: Callable[[str, bool], None],
        on_assert: Callable[[str], None],
        on_unanswered: Callable[[Exception, str | None], None],
        answers: Mapping[str, bool],
    ) -> None:
        self._on_node, self._on_unanswered, self._answers = on_node, on_unanswered, answers
        self._is_checking = self._has_bounds = self._ignores_empties = False
        self._shapes = shapes = symbolic_shapes.ShapeEnv(duck_shape=False)
        with torch._functorch.config.patch(fake_tensor_allow_unsafe_data_ptr_access=False):
            self._fakes = fake_tensor.FakeTensorMode(
                shape_env=shapes, allow_non_fake_inputs=True, export=True
            )
        shapes.guards = guards = _NotingList(shapes.guards)
        guards.note = lambda expr: on_guard(PythonPrinter().doprint(expr), self._is_checking)
        defer = shapes.guard_or_defer_runtime_assert
        seen: set[int] = set()

        def noting_defer(*args: Any, **kwargs: Any) -> Any:
            result = defer(*args, **kwargs)
            if shapes.num_deferred_runtime_asserts > len(seen):
                for group in shapes.deferred_runtime_asserts.values():
                    for deferred in (item for item in group if id(item) not in seen):
                        seen.add(id(deferred))
                        on_assert(PythonPrinter().doprint(deferred.expr))
            return result

        shapes.guard_or_defer_runtime_assert = noting_defer  # type: ignore[assignment]
        shapes.evaluate_sym_node = self._evaluate  # type: ignore[assignment]

    @loud
    def free_size(self, name: str, hint: int) -> Any:
        """A size that may be anything. `hint` decides the branches that the trace takes."""
        source = LocalSource(name)
        with shapes_config.patch(backed_size_oblivious=True):  # type: ignore[attr-defined]
            symbol = self._shapes.create_symbol(hint, source, symbolic_shapes.DimDynamic.DYNAMIC)
        return self._shapes.create_symintnode(symbol, hint=hint, source=source)

    @loud
    def bounded_size(self, name: str, hint: int, least: int, most: int) -> Any:
        """A size from `least` to `most`, 1 included. `hint` decides the branches that are taken."""
        shapes, source = self._shapes, LocalSource(name)
        symbol = shapes.create_symbol(
            hint, source, symbolic_shapes.DimDynamic.DYNAMIC, do_not_specialize_zero_one=True
        )
        shapes.constrain_symbol_range(symbol, least, most)
        self._has_bounds = True
        return shapes.create_symintnode(symbol, hint=hint, source=source)

    def _evaluate(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        """Leaves out the guards that would exclude a size for no reason."""
        if self._ignores_empties and asks_whether_empty(node):
            return sympy.false
        if self._has_bounds:
            question = Question(node)
            if question.only_skips_a_shortcut():
                return sympy.sympify(question.answer)
            self._is_checking = question.is_check
        try:
            return symbolic_shapes.ShapeEnv.evaluate_sym_node(self._shapes, node, *args, **kwargs)
        except symbolic_shapes.GuardOnDataDependentSymNode as error:
            answer = self._answers.get(str(node.expr))
            if answer is None:
                self._on_unanswered(error, str(node.expr) if node.pytype is bool else None)
                raise
            fact = node.expr if answer else sympy.Not(node.expr)
            self._shapes.guard_or_defer_runtime_assert(fact, "a check of the model")
            return sympy.sympify(answer)
        finally:
            self._is_checking = False

    @contextmanager
    def ignoring_empties(self) -> Iterator[None]:
        """For a function whose usual path is right also where data leaves a tensor empty."""
        self._ignores_empties = True
        try:
            yield
        finally:
            self._ignores_empties = False

    def fake(self, sizes: Sequence[Any], like: torch.Tensor, keeps_strides: bool) -> torch.Tensor:
        device = "cpu" if like.is_meta else like.device
        with shapes_config.patch(backed_size_oblivious=True), self._fakes:  # type: ignore[attr-defined]
            if keeps_strides:
                return torch.empty_strided(sizes, like.stride(), dtype=like.dtype, device=device)
            return torch.empty(sizes, dtype=like.dtype, device=device)

    def trace(
        self,
        function: Callable[..., Any],
        inputs: Sequence[torch.Tensor],
        table: Table,
        last: Table,
        differentiates: bool,
    ) -> fx.GraphModule:
        """The graph of `function`, with the ops in `table` decomposed and no others.

        The rules in `last` see each op as it is about to enter the graph, free of all mutation.
        A composite op that stays whole has no gradient, so `differentiates` keeps none whole.
        """
        export_utils._materialize_cpp_cia_ops()  # The split would do it anew for each namespace.
        with patch.object(export_utils, "_materialize_cpp_cia_ops", lambda: None):
            composite, rest = _split_decomp_table_to_cia_and_python_decomp(dict(table))
        rules = preferring(last, rest)
        composite = {
            op: rule
            for op, rule in composite.items()
            if not differentiates and (is_aten(op) or rule is not _special_op_to_preserve_cia)
        }

        def traced(*fakes: torch.Tensor) -> Any:
            self._watch_nodes()
            if self._has_bounds:
                share_size_arithmetic()
            mode = functional_tensor.FunctionalTensorMode(export=True)
            with _NonStrictTorchFunctionHandler(), _override_builtin_ops():
                return functional_tensor.dispatch_functionalize(function, mode)(*fakes)

        with (
            logs.withheld(fake_tensor.log.name),
            torch.inference_mode(False),
            torch.no_grad(),
            torch.jit.optimized_execution(False),  # type: ignore[attr-defined]
            shapes_config.patch(backed_size_oblivious=True),  # type: ignore[attr-defined]
            _ignore_backend_decomps(),
            _compiling_state_context(),
            composite_rules(composite, inputs),
            enable_python_dispatcher(),
            _without_effects(rules),
            _pooling_without_guards() if self._has_bounds else nullcontext(),
            tracing(TracingContext(self._fakes)),
            self._fakes,
        ):
            return proxy_tensor.make_fx(traced, rules, _disable_torch_fn_metadata_mode=True)(
                *inputs
            )

    def close(self) -> None:
        """PyTorch's caches outlive the trace. Leave them no path to the callbacks and the model."""
        shapes = self._shapes
        shapes.guards = list(shapes.guards)
        for hook in ("guard_or_defer_runtime_assert", "evaluate_sym_node"):
            vars(shapes).pop(hook, None)
        for method in vars(symbolic_shapes.ShapeEnv).values():  # Some never drop a key.
            getattr(method, "cache_clear", lambda: None)()

    def _watch_nodes(self) -> None:
        self._tracer = tracer = _current_tracer()
        create = tracer.create_node

        def create_node(*args: Any, **kwargs: Any) -> fx.Node:
            node: fx.Node = create(*args, **kwargs)
            self._on_node(node)
            return node

        tracer.create_node = create_node

    @loud
    def lift(self, tensor: torch.Tensor) -> torch.Tensor:
        """A traced value for a real tensor, as the model's code sees values."""
        with untraced(), self._fakes:
            fake = torch.empty_strided(
                tensor.shape, tensor.stride(), dtype=tensor.dtype, device=tensor.device
            )
        with untransformed():
            tracked = _track(self._tracer, fake, tensor)
            return functional_tensor.FunctionalTensor.to_functional(tracked)


@loud
def constant(tensor: torch.Tensor) -> torch.Tensor:
    """A traced value for a real tensor, as decompositions see values."""
    fakes: Any = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)
    with untraced(), fakes:
        fake = torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return _track(_current_tracer(), fake, tensor)


def _without_effects(decomposed: Table) -> AbstractContextManager[Any]:
    """An op that a rule replaces needs no token to keep its place among others."""
    has_effects = effects.has_effects
    return patch.object(effects, "has_effects", lambda op: op not in decomposed and has_effects(op))


def _pooling_without_guards() -> AbstractContextManager[Any]:
    """PyTorch asks whether the last window of `ceil_mode` starts in the padding."""

    def output_size(
        size: Any, kernel: int, left: int, right: int, stride: int, dilation: int, ceils: bool
    ) -> Any:
        reach = left + right - dilation * (kernel - 1) - 1
        return (size + (min(reach + stride, left) - 1 if ceils else reach)) // stride + 1

    return patch.object(_meta_registrations, "pooling_output_shape_pad_lr", output_size)


def _current_tracer() -> Any:
    mode: Any = proxy_tensor.get_proxy_mode()
    return mode.tracer


def _track(tracer: Any, fake: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    name = f"frozen_{len(vars(tracer.root))}"
    vars(tracer.root)[name] = real
    proxy = tracer.create_proxy("get_attr", name, (), {})
    with torch._C.DisableTorchFunction(), functional_tensor.disable_functional_mode():
        proxy_tensor.track_tensor_tree(fake, proxy, constant=None, tracer=tracer)
    return fake


@loud
def node_of(tensor: torch.Tensor) -> fx.Node | None:
    """The node that gives the present value of a traced tensor."""
    if isinstance(tensor, functional_tensor.FunctionalTensor):
        tensor = tensor.from_functional()
    slot: Any = proxy_tensor.get_proxy_slot(tensor, _current_tracer(), None)
    node: fx.Node | None = slot and slot.proxy.node
    return node


def attribute_of(node: fx.Node) -> Any:
    """What a `get_attr` node of the running trace refers to."""
    return getattr(_current_tracer().root, str(node.target))


@loud
def was_changed(tensor: Any) -> bool:
    """Whether the trace has written to a traced tensor."""
    return bool(torch._functionalize_has_data_mutation(tensor.elem))  # type: ignore[attr-defined]


@loud
def are_aliases(first: Any, second: Any) -> bool:
    """Whether two traced tensors share their memory."""
    return bool(torch._C._is_alias_of(first.elem, second.elem))  # type: ignore[attr-defined]
