"""Finds the ops that must not run on data which the model would have kept from them."""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from torch_mlir_static.frontends.pytorch import internals, positions

Known = Callable[[fx.Node], Any]
"""Gives the value of a node, or None if it depends on an input."""

CHECKS = "makes a check on data"
_CHECKING = {*internals.ASSERTS, internals.ASSERT_SCALAR, internals.CHECK_FACTORIZATION}
_DIVIDING = {
    *internals.overloads("div floor_divide remainder fmod"),
    *(operator.floordiv, operator.mod),
}


def of(node: fx.Node, known: Known) -> str | None:
    """What `node` does that could fail or show, though nothing uses its result."""
    if node.op == "get_attr":
        is_branch = isinstance(internals.attribute_of(node), fx.GraphModule)
        return "has control flow on data" if is_branch else None
    if node.target in _CHECKING:
        return CHECKS
    if node.target in _DIVIDING and _may_divide_by_zero(node, known):
        return "divides integers by what may be 0"
    if not all(_is_within(index, size, known) for index, size in _indices(node)):
        return "uses an index that may be out of range"
    return None


def _may_divide_by_zero(node: fx.Node, known: Known) -> bool:
    result, divisor = node.meta.get("val"), node.args[1]
    if isinstance(result, torch.Tensor) and (result.is_floating_point() or result.is_complex()):
        return False
    if not isinstance(divisor, fx.Node):
        return False
    if isinstance(size := divisor.meta.get("val"), torch.SymInt):
        return not statically_known_true(size != 0)
    values = known(divisor)
    return values is None or 0 in values


def _indices(node: fx.Node) -> list[tuple[fx.Node, Any]]:
    """Each index that `node` takes, with the size that it must be below. 0 if that is unknown."""
    given = internals.named_arguments(node)
    index = next((given[name] for name in ("index", "indices") if name in given), None)
    if not isinstance(index, fx.Node | list | tuple):
        return []
    shape = node.all_input_nodes[0].meta["val"].shape or (1,)
    if isinstance(index, fx.Node):
        dim = given.get("dim", 0 if "weight" in given else None)
        return [(index, 0 if dim is None else shape[dim])]
    found, dim = [], 0
    for each in index:
        is_mask = each is not None and each.meta["val"].dtype in (torch.bool, torch.uint8)
        found += [] if each is None or is_mask else [(each, shape[dim])]
        dim += each.meta["val"].dim() if is_mask else 1
    return found


def _is_within(index: fx.Node, size: Any, known: Known) -> bool:
    if isinstance(number := index.meta["val"], torch.SymInt):
        return statically_known_true(number >= -size) and statically_known_true(number < size)
    if limits := positions.limits(index):
        return all(statically_known_true(limit <= size) for limit in limits)
    values = known(index)
    values = known(positions.source(index)) if values is None else values
    return values is not None and statically_known_true(
        max((max(value + 1, -value) for value in values), default=0) <= size
    )
