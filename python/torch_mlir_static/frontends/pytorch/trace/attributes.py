"""Where Python finds an attribute of an object, and the cheapest way to read it again."""

import functools
from types import MemberDescriptorType
from typing import Any

from torch import nn

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.guards.expressions import Expr, Op, make
from torch_mlir_static.guards.guard import MISSING


def on_class(owner: Any, name: str) -> Any:
    """What the class of `owner` holds under `name`, or MISSING."""
    return next((vars(c)[name] for c in type(owner).__mro__ if name in vars(c)), MISSING)


def function_of(descriptor: Any) -> Any:
    """The function behind a method or a property."""
    return getattr(descriptor, "fget", None) or getattr(descriptor, "__func__", descriptor)


def tables(owner: Any) -> list[dict[str, Any]]:
    """The dicts in which a module keeps its submodules, parameters and buffers."""
    names = internals.MEMBER_TABLES if isinstance(owner, nn.Module) else ()
    return [vars(owner)[name] for name in names]


def read_absent(owner: Any, name: str) -> tuple[Any, Expr]:
    """The value and the reading of an attribute that the instance itself does not hold."""
    value, found = getattr(owner, name, MISSING), on_class(owner, name)
    if value is not found:  # The class has its own `__getattr__`.
        return value, make("attribute", owner, name)
    from_class = MISSING if found is MISSING else make("attribute", type(owner), name)
    holders = (vars(owner), *tables(owner))
    return value, Expr(_shadowed(len(holders)), (owner, name, from_class, *holders))


@functools.cache
def _shadowed(holders: int) -> Op:
    """Reads an attribute that an instance lacks, without the cost of an `AttributeError`."""
    is_own = " or ".join(f"{{1}} in {{{index + 3}}}" for index in range(holders))
    return Op("{0}.{1}", f"getattr({{0}}, {{1}}) if {is_own} else {{2}}")


def lacking(reading: Expr) -> tuple[dict[str, Any], ...]:
    """Where the instance would keep the attribute of `reading`, if it does not have it."""
    if len(reading.operands) <= 3 or reading.op is not _shadowed(len(reading.operands) - 3):
        return ()
    _, name, _, *holders = reading.operands
    return () if any(name in holder for holder in holders) else tuple(holders)


def inherited(reading: Expr) -> Any:
    """What `reading` gives while the instance is `lacking` it: the class's value, or `MISSING`."""
    return reading.operands[2]


def stored_name(owner: Any, name: str) -> str:
    """Hugging Face configs keep some attributes under another name."""
    aliases = getattr(type(owner), "attribute_map", None)
    return aliases.get(name, name) if isinstance(aliases, dict) else name


def slots(kind: type) -> list[str]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]
