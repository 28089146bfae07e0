"""Finds the values that a function takes from outside, by reading its code."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from types import CodeType, FunctionType, ModuleType
from typing import Any

from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.guards.expressions import make
from torch_mlir_static.guards.guard import MISSING


@dataclass(frozen=True)
class Place:
    """Where a value is kept: its path for people, and the expression that reads it."""

    path: str
    reading: Any


Variable = tuple[Any, Place, object]
"""A value, its place, and the scope within which the place's path is unique."""


def named_by(function: FunctionType) -> Iterator[Variable]:
    """Closure variables, globals and defaults, and constants such as `Config.scale`."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    for opname, name, attributes in _loads(function.__code__):
        if opname == "LOAD_GLOBAL" and name in (scope := function.__globals__):
            yield _follow((scope[name], Place(name, make("item", scope, name)), scope), attributes)
        elif opname == "LOAD_DEREF" and name in cells:
            place = Place(name, make("attribute", cells[name], "cell_contents"))
            with suppress(ValueError):  # The cell is empty.
                yield _follow((cells[name].cell_contents, place, cells[name]), attributes)
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        if _can_change(parameter.default):
            yield parameter.default, Place(name, parameter.default), function


def is_model_code(owner: type | ModuleType) -> bool:
    """Whether a class or a Python module is the caller's own, and not of an installed package."""
    module = inspect.getmodule(owner)
    file = getattr(module, "__file__", None)
    if file is None:
        return module is not None and module.__name__ == "__main__"
    return not frames.is_installed(file)


def _can_change(default: Any) -> bool:
    return not isinstance(default, bool | int | float | str | None)


def _loads(code: CodeType) -> Iterator[tuple[str, str, list[str]]]:
    """Each load of a variable, nested code included, with the attributes then read of it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            chain = takewhile(
                lambda s: s.opname in ("LOAD_ATTR", "LOAD_METHOD"), steps[index + 1 :]
            )
            yield step.opname, step.argval, [link.argval for link in chain]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _loads(constant)


def _follow(variable: Variable, attributes: list[str]) -> Variable:
    """Go on through the caller's classes and Python modules, whose reads cannot be seen."""
    value, place, scope = variable
    for name in attributes:
        if not isinstance(value, type | ModuleType) or not is_model_code(value):
            break
        member = getattr(value, name, MISSING)
        if member is not getattr(value, name, MISSING):  # Made anew on each read: a classmethod.
            break
        value, place = member, Place(f"{place.path}.{name}", make("attribute", place.reading, name))
    return value, place, scope
