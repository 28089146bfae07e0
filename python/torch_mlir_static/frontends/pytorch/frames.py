"""Finds the line of the model's own code in a stack."""

import dis
import inspect
import linecache
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from traceback import FrameSummary, walk_stack, walk_tb
from types import FrameType
from typing import Any

import sympy
import torch
from torch import fx

import torch_mlir_static
from torch_mlir_static.ir.origins import Origin

_TORCH = Path(torch.__file__).parent
_MACHINERY = (_TORCH, Path(sympy.__file__).parent, Path(torch_mlir_static.__file__).parent)
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_GENERATED = "<eval_with_key>"
_TRACE_LINE = re.compile(r'File "([^"]+)", line (\d+)')


@cache
def is_installed(file: str) -> bool:
    """Whether `file` belongs to Python or to an installed package."""
    return is_machinery(file) or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


@cache
def is_machinery(file: str) -> bool:
    """Whether `file` is part of what runs a model, and not of a model."""
    path = Path(file)
    if any(path.is_relative_to(folder) for folder in _MACHINERY):
        return True
    is_standard = path.is_relative_to(_STANDARD_LIBRARY) and "site-packages" not in path.parts
    return is_standard or file.startswith(("<frozen", _GENERATED))


@cache
def is_torch(file: str) -> bool:
    return Path(file).is_relative_to(_TORCH)


def place(origin: Origin) -> str:
    return f"{origin.file}:{origin.line}" if origin.file else ""


def place_of(frame: FrameSummary | None) -> str:
    return (
        "" if frame is None or is_machinery(frame.filename) else f"{frame.filename}:{frame.lineno}"
    )


def first_lines(error: BaseException, count: int) -> str:
    return "\n".join(str(error).strip().splitlines()[:count])


def run(model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call a model. The search for its lines ends at this frame."""
    return model(*args, **kwargs)


def here(scopes: Mapping[int, str]) -> Origin:
    """Where the model now runs. `scopes` has the path of each module by its id."""
    return _origin(walk_stack(inspect.currentframe()), scopes)


def of_error(error: BaseException, scopes: Mapping[int, str]) -> Origin:
    """Where the model was when it raised `error`."""
    return _origin(reversed(list(walk_tb(error.__traceback__))), scopes)


def innermost() -> FrameType | None:
    """The frame of the model's own code that now runs."""
    stack = (frame for frame, _ in walk_stack(inspect.currentframe()))
    return next((frame for frame in stack if not is_machinery(frame.f_code.co_filename)), None)


def has_reached_model(error: BaseException) -> bool:
    """Whether `error` got as far as the model's own code before it was caught."""
    files = (frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__))
    return not all(map(is_machinery, files))


def is_raised_by_model(error: BaseException) -> bool:
    """Whether `error` comes of a `raise` or `assert` in the model's code, and of no other error."""
    last: Any = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    is_statement = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    is_first = error.__context__ is sys.exc_info()[1]
    return is_statement and is_first and not is_machinery(code.co_filename)


def of_node(node: fx.Node) -> Origin:
    """What export recorded of a node."""
    lines = _TRACE_LINE.findall(node.meta.get("stack_trace") or "")[::-1] or [("", "0")]
    file, line = next((found for found in lines if not is_machinery(found[0])), lines[0])
    modules = list((node.meta.get("nn_module_stack") or {}).values())
    return Origin(modules[-1][0] if modules else "", "", file, int(line))


def _running_node(frame: FrameType, line: int) -> fx.Node | None:
    """Where the model is a graph: the node that `frame` interprets, or has code for at `line`."""
    if frame.f_code is fx.Interpreter.run_node.__code__:
        node: fx.Node = frame.f_locals["n"]
        return node
    file = frame.f_code.co_filename
    module = frame.f_locals.get("self") if file.startswith(_GENERATED) else None
    if not isinstance(module, fx.GraphModule):
        return None
    name = linecache.getline(file, line).partition("=")[0].strip()
    return next((found for found in module.graph.nodes if found.name == name), None)


def _origin(frames: Iterable[tuple[FrameType, int]], scopes: Mapping[int, str]) -> Origin:
    """`frames` go outwards. A model made only of torch's modules gets the line of one of those."""
    scope, own, fallback, spare = None, None, ("", 0), None
    for frame, line in frames:
        code = frame.f_code
        if code is run.__code__:
            break
        node = _running_node(frame, line) if own is None else None
        if node is not None and (recorded := of_node(node)).file:
            if not is_machinery(recorded.file):
                return recorded
            spare = spare or recorded
        if own is None and not is_machinery(code.co_filename):
            own = code.co_filename, line
        if scope is None and code.co_name == "forward":
            scope = scopes.get(id(frame.f_locals.get("self")))
            fallback = code.co_filename, line
        if own and scope is not None:
            break
    else:
        return spare or Origin()  # The model is not running.
    return spare if spare and not own else Origin(scope or "", "", *(own or fallback))
