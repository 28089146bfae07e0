"""What exported programs, their sizes and TorchScript keep to themselves."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from typing import Any

import torch
from torch._subclasses import fake_tensor
from torch.fx.experimental import symbolic_shapes
from torch.utils import _pytree
from torch.utils._sympy.printers import PythonPrinter

from torch_mlir_static.frontends.pytorch.internals.failing import loud


@loud
def symbol_name(size: Any) -> str:
    """A symbolic number as Python text, whatever the trace has learned of it since."""
    return str(PythonPrinter().doprint(size.node._expr))


@loud
def formula(size: Any) -> str:
    """A size of an exported program as Python text."""
    return str(size if isinstance(size, int) else PythonPrinter().doprint(size.node.expr))


def fixed(size: Any) -> int | None:
    """The one value that a size can have, or None."""
    text = formula(size)
    return int(text) if text.isdigit() else None


@loud
def most(size: Any) -> int | None:
    """The greatest value that a size can have, if there is one."""
    if isinstance(size, int):
        return size
    upper = size.node.shape_env.bound_sympy(size.node.expr).upper
    return int(upper) if upper.is_Integer else None


def is_bounded(value: Any) -> bool:
    """Whether `value` is a size that varies up to a bound."""
    return isinstance(value, torch.SymInt) and most(value) is not None


@loud
def hint(size: Any) -> int | None:
    """The value that a size had in the example."""
    value: int | None = size if isinstance(size, int) else size.node.hint
    return value


@loud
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


@loud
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


def result_paths(program: torch.export.ExportedProgram) -> list[tuple[Any, ...]]:
    """The keys, fields and positions that lead to each of a program's results."""

    def paths(spec: Any) -> list[tuple[Any, ...]]:
        if spec.is_leaf():
            return [()]
        children = enumerate(spec.children())
        return [(_key(spec, index), *path) for index, child in children for path in paths(child)]

    return paths(program.call_spec.out_spec)


def _key(spec: Any, index: int) -> Any:
    """Tuples name their fields in their class; mappings and dataclasses list their keys."""
    context = spec.context
    fields = [getattr(kind, "__match_args__", None) for kind in (context, spec.type)]
    for keys in (context, *(context if isinstance(context, list | tuple) else ()), *fields):
        if not isinstance(keys, list | tuple) or len(keys) != spec.num_children:
            continue
        if all(isinstance(key, str | int) for key in keys):
            return keys[index]
    return index


def script_forward(module: torch.jit.ScriptModule) -> Any:
    """The compiled `forward`. While tracing, the module itself would call the Python one."""
    return module._c._get_method("forward")
