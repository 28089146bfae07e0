"""The private names of Dynamo and AOTAutograd, which only the `torch.compile` back end loads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch.internals.failing import loud, moved

try:
    from torch._dynamo import eval_frame
    from torch._dynamo.symbolic_convert import InstructionTranslator
    from torch._functorch.aot_autograd import aot_function
    from torch._subclasses.fake_tensor import unset_fake_temporarily
except ImportError as error:
    raise moved(error) from error


@dataclass(frozen=True)
class CacheEntry:
    """One compilation of one Python frame."""

    compile_id: str
    checks: tuple[str, ...]
    """Dynamo's text for each guard: Python over `L` and `G`, then comments."""
    scope: dict[str, Any]
    """The names that `checks` use, but for `L`."""
    continuations: tuple[CodeType, ...]
    """The frames that go on after a graph break."""
    _root: Any

    @loud
    def first_failure(self, frame_locals: dict[str, Any]) -> list[str]:
        return list(self._root.check_verbose(frame_locals).verbose_code_parts)

    @loud
    def admits(self, name: str, value: Any) -> bool:
        """Whether `value` has the type or identity that the local `name` is guarded to have."""
        return all(
            leaf(value)
            for manager in self._root.get_child_managers()
            if manager.get_source() == f"L[{name!r}]"
            for leaf in manager.get_leaf_guards()
            if type(leaf).__name__ in ("TYPE_MATCH", "ID_MATCH")
        )


@loud
def cache_entries(code: CodeType) -> list[CacheEntry]:
    """The live compilations of `code`, oldest first."""
    entries = eval_frame._debug_get_cache_entry_list(code)
    live = [entry for entry in entries if entry.guard_manager.root is not None]
    live.sort(key=lambda entry: entry.compile_id.frame_compile_id or 0)
    return [_cache_entry(entry) for entry in live if entry.code is not None]


def _cache_entry(entry: Any) -> CacheEntry:
    manager = entry.guard_manager
    leaves = [*_leaves(manager.root), *manager.root.get_epilogue_lambda_guards()]
    checks = tuple(part for leaf in leaves for part in leaf.verbose_code_parts())
    frame_globals = manager.global_scope["G"]
    resumed = [name for name in entry.code.co_names if name.startswith("__resume_at_")]
    resumed_functions = [frame_globals[name] for name in resumed]
    continuations = tuple(_resumed_code(function) for function in resumed_functions)
    scope = {**manager.closure_vars, **manager.global_scope}
    return CacheEntry(str(entry.compile_id), checks, scope, continuations, manager.root)


def _resumed_code(continuation: Any) -> CodeType:
    """Dynamo stores a function, or where the frame has a closure, its code or its factory."""
    if isinstance(continuation, CodeType):
        return continuation
    cells = [cell.cell_contents for cell in continuation.__closure__ or ()]
    code: CodeType = next((c for c in cells if isinstance(c, CodeType)), continuation.__code__)
    return code


def _leaves(manager: Any) -> Iterator[Any]:
    """The guards of a tree of C++ guard managers."""
    yield from manager.get_leaf_guards()
    children = list(manager.get_child_managers())
    if isinstance(manager, torch._C._dynamo.guards.DictGuardManager):
        pairs = manager.get_key_value_managers().values()
        children += [child for pair in pairs for child in pair if child is not None]
    for child in children:
        yield from _leaves(child)


@loud
def traced_frame(compiled: Any) -> tuple[CodeType, dict[str, Any]]:
    """The code that Dynamo traces for a compiled callable, and its locals that hold the model."""
    model = compiled._orig_mod if isinstance(compiled, eval_frame.OptimizedModule) else None
    if model is None and isinstance(compiled, torch.nn.Module):
        model, function = compiled, compiled.forward
    else:
        function = eval_frame.innermost_fn(compiled if model is None else compiled.forward)
    if model is not None and hasattr(function, "__self__"):
        function = model.forward
    code = function.__code__
    if hasattr(function, "__self__"):
        return code, dict.fromkeys(code.co_varnames[: code.co_argcount][:1], function.__self__)
    return code, {} if model is None else {"fn": model}  # Dynamo wraps torch.nn's own classes.


@loud
def frame_being_traced() -> tuple[CodeType, dict[str, Any]] | None:
    """Within a back end, the code and the locals of the frame whose graph it was given."""
    try:
        translator = InstructionTranslator.current_tx()
    except AttributeError:  # The back end was called by hand.
        return None
    return (translator.f_code, dict(translator.f_locals)) if translator else None


@loud
def argument_sources(graph: torch.fx.GraphModule) -> list[tuple[str, bool]]:
    """For each argument of Dynamo's graph: where it is from, and whether it wraps a number."""
    return [
        (argument.source.name, argument.pass_arg_as_tensor)
        if (argument := node.meta.get("grapharg")) and argument.source
        else (node.name, False)
        for node in graph.graph.find_nodes(op="placeholder")
    ]


@loud
def writes_into_arguments(graph: torch.fx.GraphModule) -> bool:
    """Whether Dynamo's graph may do so: tracing a write raises the version of its stand-in."""
    examples = (node.meta.get("example_value") for node in graph.graph.find_nodes(op="placeholder"))
    return any(
        x is None or (isinstance(x, torch.Tensor) and (x.is_inference() or x._version > 0))
        for x in examples
    )


def functionalized(
    function: Callable[..., Any], compile_graph: Callable[..., Any]
) -> Callable[..., Any]:
    """`function`, which on its first call is traced to a pure graph of `aten` ops.

    `compile_graph` takes that graph and example inputs, and gives a function of one list of inputs.
    """

    def compiler(gm: torch.fx.GraphModule, example_inputs: Sequence[Any]) -> Any:
        with unset_fake_temporarily():  # The graph may hold real constants.
            compiled = compile_graph(gm, example_inputs)
        compiled._boxed_call = True
        return compiled

    return aot_function(function, compiler)
