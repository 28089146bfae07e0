"""Nested inputs and outputs: tuples, lists, mappings, and objects such as a key-value cache."""

import copy
import enum
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.guards.expressions import Expr, make

MAX_DEPTH = 32

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
SCALARS = (type(None), bool, int, float, complex, str, bytes, np.generic)
CONSTANTS = (*SCALARS, enum.Enum, torch.dtype, torch.device, torch.layout, torch.memory_format)


def parts(value: Any) -> dict[Any, Any] | None:
    """The items or attributes of `value`, or None if it is a leaf."""
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    is_leaf = callable(value) or isinstance(
        value, (torch.Tensor, ModuleType, *CONSTANTS, *SYMBOLIC)
    )
    return None if is_leaf or not hasattr(value, "__dict__") else dict(vars(value))


def is_collection(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple)


def walk(value: Any, reading: Expr, depth: int = 0) -> Iterator[tuple[Expr, Any]]:
    """`value` and everything in it, each with the expression that reads it."""
    check_depth(depth)
    yield reading, value
    for key, part in (parts(value) or {}).items():
        step = make("item" if is_collection(value) else "attribute", reading, key)
        yield from walk(part, step, depth + 1)


def map_leaves(value: Any, function: Callable[[Any], Any], depth: int = 0) -> Any:
    """A copy of `value` with `function` applied to each leaf, in the order of `walk`."""
    check_depth(depth)
    if (old := parts(value)) is None:
        return function(value)
    return with_parts(value, {k: map_leaves(part, function, depth + 1) for k, part in old.items()})


def with_parts(value: Any, new: dict[Any, Any]) -> Any:
    """A copy of `value` that has the items or attributes `new`."""
    if isinstance(value, tuple):
        return getattr(type(value), "_make", type(value))(new.values())
    if isinstance(value, Mapping) and not hasattr(value, "__setitem__"):
        return new
    result = copy.copy(value)
    holder = result if is_collection(value) else vars(result)
    for key, part in new.items():
        holder[key] = part
    return result


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"an input or output holds itself, or nests deeper than {MAX_DEPTH}")
