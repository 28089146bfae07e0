"""Finds the values that a function takes from outside, by reading its code."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.frontends.pytorch.models import structure
from torch_mlir_static.frontends.pytorch.trace.snapshots import Binding
from torch_mlir_static.guards.evaluation import evaluate
from torch_mlir_static.guards.expressions import Expr, make
from torch_mlir_static.guards.guard import MISSING


@dataclass(frozen=True)
class Place:
    """Where a value is kept: its path for people, and the expression that reads it."""

    path: str
    reading: Any

    @property
    def is_assignable(self) -> bool:
        """Whether it is an entry of a container or a closure variable, and is not computed."""
        reading = self.reading
        is_step = isinstance(reading, Expr) and len(reading.operands) == 2
        return is_step and (reading.name == "item" or reading.operands[1] == "cell_contents")

    def read(self) -> Any:
        """What an assignable place holds now, or MISSING."""
        holder, key = self.reading.operands
        try:
            holder = evaluate(holder) if isinstance(holder, Expr) else holder
            return holder[key] if self.reading.name == "item" else getattr(holder, key)
        except (LookupError, AttributeError, TypeError):
            return MISSING


@dataclass(frozen=True)
class Variable:
    binding: Binding
    place: Place


def named_by(function: FunctionType) -> Iterator[Variable]:
    """The globals and closure variables of a function, and constants such as `Config.scale`."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    for opname, name, attributes in _loads(function.__code__):
        if opname == "LOAD_GLOBAL" and name in (scope := function.__globals__):
            place = Place(name, make("item", scope, name))
            yield _follow(Variable(Binding(scope, name), place), attributes)
        elif opname == "LOAD_DEREF" and name in cells and _is_filled(cells[name]):
            place = Place(name, make("attribute", cells[name], "cell_contents"))
            yield _follow(Variable(Binding(cells[name], "cell_contents"), place), attributes)


def defaults(function: FunctionType) -> dict[str, Any]:
    """The defaults of a function's parameters that can change in place, such as tensors."""
    parameters = inspect.signature(function, follow_wrapped=False).parameters
    return {
        name: parameter.default
        for name, parameter in parameters.items()
        if not isinstance(parameter.default, (type, *structure.CONSTANTS))
    }


def is_model_code(owner: type | ModuleType) -> bool:
    """Whether a class or a Python module is the caller's own, and not of an installed package."""
    module = inspect.getmodule(owner)
    file = getattr(module, "__file__", None)
    if file is None:
        return module is not None and module.__name__ == "__main__"
    return not frames.is_installed(file)


def _is_filled(cell: CellType) -> bool:
    with suppress(ValueError):
        return cell.cell_contents is not MISSING
    return False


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
    for name in attributes:
        owner, place = variable.binding.get(), variable.place
        if not isinstance(owner, type | ModuleType) or not is_model_code(owner):
            break
        member = Binding(owner, name)
        if member.get() is not member.get():  # Made anew on each read, as a classmethod is.
            break
        reading = make("attribute", place.reading, name)
        variable = Variable(member, Place(f"{place.path}.{name}", reading))
    return variable
