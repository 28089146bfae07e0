"""Every use of PyTorch's private names.

Nothing here has a fallback: if PyTorch moves a field, the result is an error that names it,
never a shorter list of guards.
"""

from __future__ import annotations

import functools
import operator
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ParamSpec, TypeVar

import torch
from torch import fx, nn

from torch_mlir_static.errors import Error
from torch_mlir_static.guards.expressions import Op

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _moved(error: Exception) -> Error:
    return Error(f"PyTorch {torch.__version__} lacks a private name that we rely on: {error}")


try:
    from torch._decomp import decomposition_table
    from torch._dispatch.python import enable_python_dispatcher
    from torch._dynamo.source import LocalSource
    from torch._export.non_strict_utils import _NonStrictTorchFunctionHandler, _override_builtin_ops
    from torch._export.utils import _compiling_state_context, _special_op_to_preserve_cia
    from torch._guards import TracingContext, tracing
    from torch._higher_order_ops import utils as hop_utils
    from torch._subclasses import fake_tensor, functional_tensor
    from torch.export._trace import _ignore_backend_decomps
    from torch.export.exported_program import (
        _override_composite_implicit_decomp,
        _split_decomp_table_to_cia_and_python_decomp,
    )
    from torch.fx.experimental import _config as shapes_config
    from torch.fx.experimental import proxy_tensor, symbolic_shapes
    from torch.utils import _python_dispatch, _pytree
    from torch.utils._sympy.printers import PythonPrinter
except ImportError as error:
    raise _moved(error) from error

Table = dict[Any, Callable[..., Any]]

DATA_DEPENDENT_ERRORS = (
    symbolic_shapes.GuardOnDataDependentSymNode,
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
)

VERSION = Op("{0}._version", "{0}._version")
"""Reads the counter of a tensor's in-place changes."""

MEMBER_TABLES = ("_modules", "_parameters", "_buffers")
"""The entries of a module's `__dict__` that hold its submodules, parameters and buffers."""

BOOKKEEPING = frozenset(
    {*vars(nn.Module()), *dir(nn.Module), "_flat_weights", "_flat_weights_names"}
    | {"_flat_weight_refs", "_all_weights", "_output_capturing_hooks_installed"}
) - {"training"}
"""The attributes that modules keep for their own machinery."""


def _loud(function: Callable[_P, _T]) -> Callable[_P, _T]:
    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except AttributeError as error:
            raise _moved(error) from error

    return checked


@_loud
def version(tensor: torch.Tensor) -> int | None:
    """None for a tensor made in inference mode, which counts no changes."""
    return None if tensor.is_inference() else tensor._version


@_loud
def tensors_unchanged(tensors: tuple[torch.Tensor, ...]) -> Callable[[], bool]:
    """A quick test that distinct tensors keep their present layouts, dtypes and versions."""
    guards: Any = torch._C._dynamo.guards
    layouts = guards.TensorGuards(
        *tensors,
        dynamic_dims_sizes=[list(tensor.shape) for tensor in tensors],
        dynamic_dims_strides=[list(tensor.stride()) for tensor in tensors],
    )
    changes = operator.attrgetter("_version")
    versions, check = list(map(changes, tensors)), layouts.check
    return lambda: check(*tensors) and list(map(changes, tensors)) == versions


@_loud
def dicts_unchanged(dicts: Sequence[dict[Any, Any]]) -> Callable[[], bool]:
    """A quick test that nothing has been stored in some dicts, or removed from them, since now."""
    stamp = torch._C._dynamo.guards.dict_version
    total = sum(map(stamp, dicts))  # A stamp only ever grows.
    return lambda: sum(map(stamp, dicts)) == total


def script_forward(module: torch.jit.ScriptModule) -> Any:
    """The compiled `forward`. While tracing, the module itself would call the Python one."""
    return module._c._get_method("forward")


def is_traced(tensor: torch.Tensor) -> bool:
    """Whether `tensor` stands for a value of a trace, and holds no data."""
    kinds = (functional_tensor.FunctionalTensor, fake_tensor.FakeTensor)
    return isinstance(tensor, kinds) or torch._is_functional_tensor(tensor)


def is_in_model_code() -> bool:
    """False while PyTorch handles an op that reached it unseen, as from `torch.from_numpy`."""
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL) is not None


def _is_aten(op: Any) -> bool:
    return bool(op.namespace == "aten")


def all_decompositions() -> Table:
    """Every decomposition that PyTorch has for an `aten` op."""
    return {op: rule for op, rule in decomposition_table.items() if _is_aten(op)}


@contextmanager
def untraced() -> Iterator[None]:
    """Within a trace, compute on real tensors."""
    with torch._C.DisableTorchFunction(), _python_dispatch._disable_current_modes():
        yield


@contextmanager
def intercepting_checks(intercept: Callable[..., None]) -> Iterator[None]:
    """Send `torch._check` and its kin to `intercept(check, condition, message)`."""
    original = torch._check_with

    def check_with(error_type: type, cond: Any, message: Any) -> None:
        if cond is not True:
            intercept(lambda: original(error_type, cond, message), cond, message)

    torch._check_with = check_with
    try:
        yield
    finally:
        torch._check_with = original


@contextmanager
def around_subgraphs(context: Callable[[], AbstractContextManager[None]]) -> Iterator[None]:
    """Enter `context()` while Dynamo traces the bodies of `torch.cond` and its kin."""
    original = hop_utils.setup_compilation_env

    @contextmanager
    def setup() -> Iterator[Any]:
        with context(), original() as backend:
            yield backend

    hop_utils.setup_compilation_env = setup
    try:
        yield
    finally:
        hop_utils.setup_compilation_env = original


def mutates(op: Any) -> bool:
    return isinstance(op, torch._ops.OpOverload) and op._schema.is_mutable


def check(condition: Any, message: str) -> None:
    torch._check(condition, lambda: message)  # type: ignore[no-untyped-call]


def assert_tensor(condition: torch.Tensor, message: str) -> None:
    torch._assert_async(condition, message)


PYTHON_ASSERT = torch._assert


class _NotingList(list[Any]):
    note: Callable[[Any], None]

    def append(self, guard: Any) -> None:
        super().append(guard)
        self.note(guard.expr)


class Tracer:
    """One trace to functional `aten` ops on fake tensors, under the rules of `torch.export`.

    `on_node` sees each node as it is made. `on_guard` and `on_assert` see each condition, on
    input sizes and on data, as Python text in the names of `symbol_name`.
    """

    @_loud
    def __init__(
        self,
        on_node: Callable[[fx.Node], None],
        on_guard: Callable[[str], None],
        on_assert: Callable[[str], None],
    ) -> None:
        self._on_node = on_node
        self._shapes = shapes = symbolic_shapes.ShapeEnv(duck_shape=False)
        with torch._functorch.config.patch(fake_tensor_allow_unsafe_data_ptr_access=False):
            self._fakes = fake_tensor.FakeTensorMode(
                shape_env=shapes, allow_non_fake_inputs=True, export=True
            )
        shapes.guards = guards = _NotingList(shapes.guards)
        guards.note = lambda expr: on_guard(PythonPrinter().doprint(expr))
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

    @_loud
    def free_size(self, name: str, hint: int) -> Any:
        """A size that may be anything. `hint` decides the branches that the trace takes."""
        source = LocalSource(name)
        with shapes_config.patch(backed_size_oblivious=True):  # type: ignore[attr-defined]
            symbol = self._shapes.create_symbol(hint, source, symbolic_shapes.DimDynamic.DYNAMIC)
        return self._shapes.create_symintnode(symbol, hint=hint, source=source)

    def fake(self, sizes: Sequence[Any], like: torch.Tensor) -> torch.Tensor:
        device = "cpu" if like.is_meta else like.device
        with shapes_config.patch(backed_size_oblivious=True), self._fakes:  # type: ignore[attr-defined]
            return torch.empty(sizes, dtype=like.dtype, device=device)

    def trace(
        self, function: Callable[..., Any], inputs: Sequence[torch.Tensor], table: Table
    ) -> fx.GraphModule:
        """The graph of `function`, with the ops in `table` decomposed and no others."""
        composite, rest = _split_decomp_table_to_cia_and_python_decomp(dict(table))
        rules: Table = rest
        composite = {
            op: rule
            for op, rule in composite.items()
            if _is_aten(op) or rule is not _special_op_to_preserve_cia
        }

        def traced(*fakes: torch.Tensor) -> Any:
            self._watch_nodes()
            mode = functional_tensor.FunctionalTensorMode(export=True)
            with _NonStrictTorchFunctionHandler(), _override_builtin_ops():
                return functional_tensor.dispatch_functionalize(function, mode)(*fakes)

        with (
            torch.inference_mode(False),
            torch.no_grad(),
            torch.jit.optimized_execution(False),  # type: ignore[attr-defined]
            shapes_config.patch(backed_size_oblivious=True),  # type: ignore[attr-defined]
            _ignore_backend_decomps(),
            _compiling_state_context(),
            _override_composite_implicit_decomp(composite),
            enable_python_dispatcher(),
            tracing(TracingContext(self._fakes)),
            self._fakes,
        ):
            return proxy_tensor.make_fx(traced, rules, _disable_torch_fn_metadata_mode=True)(
                *inputs
            )

    def _watch_nodes(self) -> None:
        self._tracer = tracer = _current_tracer()
        create = tracer.create_node

        def create_node(*args: Any, **kwargs: Any) -> fx.Node:
            node: fx.Node = create(*args, **kwargs)
            self._on_node(node)
            return node

        tracer.create_node = create_node

    @_loud
    def lift(self, tensor: torch.Tensor) -> torch.Tensor:
        """A traced value for a real tensor, as the model's code sees values."""
        with untraced(), self._fakes:
            fake = torch.empty_strided(
                tensor.shape, tensor.stride(), dtype=tensor.dtype, device=tensor.device
            )
        return functional_tensor.FunctionalTensor.to_functional(_track(self._tracer, fake, tensor))

    @_loud
    def constant(self, tensor: torch.Tensor) -> torch.Tensor:
        """A traced value for a real tensor, as decompositions see values."""
        with untraced(), self._fakes:
            fake = torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)
        return _track(_current_tracer(), fake, tensor)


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


@_loud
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


@_loud
def was_changed(tensor: Any) -> bool:
    """Whether the trace has written to a traced tensor."""
    return bool(torch._functionalize_has_data_mutation(tensor.elem))  # type: ignore[attr-defined]


@_loud
def symbol_name(size: Any) -> str:
    """A symbolic number as Python text, whatever the trace has learned of it since."""
    return str(PythonPrinter().doprint(size.node._expr))


@_loud
def formula(size: Any) -> str:
    """A size of an exported program as Python text."""
    return str(size if isinstance(size, int) else PythonPrinter().doprint(size.node.expr))


def fixed(size: Any) -> int | None:
    """The one value that a size can have, or None."""
    text = formula(size)
    return int(text) if text.isdigit() else None


@_loud
def hint(size: Any) -> int | None:
    """The value that a size had in the example."""
    value: int | None = size if isinstance(size, int) else size.node.hint
    return value


@_loud
def guard_code(program: torch.export.ExportedProgram) -> dict[str, traceback.FrameSummary | None]:
    """The implicit guards of a program as Python text, with their frame unless it was saved."""
    frames: dict[str, Any] = {}
    if (shapes := _shapes_of(program)) is not None:
        sources = shapes.var_to_sources
        printer = symbolic_shapes.ShapeGuardPythonPrinter(sources, lambda s: s.name, sources)
        for guard in shapes.guards:
            frame = guard.sloc.framework_loc
            known = all(sources.get(symbol) for symbol in guard.expr.free_symbols)
            if known and isinstance(frame, traceback.FrameSummary):
                frames.setdefault(printer.doprint(guard.expr), frame)
    return {code: frames.get(code) for code in program._guards_code}


@_loud
def dim_names(program: torch.export.ExportedProgram) -> Mapping[str, str]:
    """The name of the `Dim` for each size, by the size's text in `guard_code`."""
    shapes = _shapes_of(program)
    return {} if shapes is None else dict(shapes.source_name_to_debug_name)


def _shapes_of(program: torch.export.ExportedProgram) -> Any:
    values = (node.meta.get("val") for node in program.graph.find_nodes(op="placeholder"))
    fakes = (value for value in values if isinstance(value, fake_tensor.FakeTensor))
    return next((fake.fake_mode.shape_env for fake in fakes), None)


def flatten_call(program: torch.export.ExportedProgram, args: Any, kwargs: Any) -> list[Any]:
    """The leaves of a call, in the order of the program's placeholders."""
    spec = program.call_spec.in_spec
    ordered = {name: kwargs[name] for name in spec.child(1).context}
    leaves: list[Any] = spec.flatten_up_to((tuple(args), ordered))
    return leaves


def unflatten_call(program: torch.export.ExportedProgram, leaves: list[Any]) -> Any:
    """The inverse of `flatten_call`."""
    return _pytree.tree_unflatten(leaves, program.call_spec.in_spec)
