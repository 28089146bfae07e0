"""What the ops that made a traced tensor tell about the positions that it holds."""

import operator
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch import internals

aten: Any = torch.ops.aten

_KEEP_ORDER = frozenset(
    internals.overloads("view.default alias clone slice select squeeze unsqueeze")
)
_MOVE_VALUES = _KEEP_ORDER | frozenset(internals.overloads("permute index gather"))
_SELECT = frozenset(internals.overloads("topk sort.default sort.stable max.dim min.dim"))


def limit(node: Any) -> int | None:
    """What all values of `node` are below, if they are positions along a dim of a static size."""
    while node and node.target in _MOVE_VALUES:
        node = node.args[0]
    if node and node.target is operator.getitem and node.args[0].target in _SELECT:
        node, gives_positions = node.args
        if not gives_positions:
            return limit(node.args[0])
    elif not node or node.target not in (aten.argmax.default, aten.argmin.default):
        return None
    found = node.normalized_arguments(None, normalize_to_only_use_kwargs=True).kwargs
    values, dim = node.args[0].meta["val"], found["dim"]
    return internals.fixed(values.numel() if dim is None or not values.dim() else values.shape[dim])


def ascending(node: Any) -> list[int] | None:
    """The limit of each column, if the rows of `node` are distinct positions in ascending order."""
    source = node
    limits: list[int | None] = [None]
    while source and source.target in _KEEP_ORDER:
        source = source.args[0]
    if source and source.target is aten.nonzero.default:
        limits = list(map(internals.fixed, source.args[0].meta["val"].shape))
    elif source and source.target is operator.getitem and source.args[1] == 0:
        maker = source.args[0]
        limits = [limit(maker.args[0]) if maker.target is internals.UNIQUE else None]
    known = [size for size in limits if size is not None]
    if not known or len(known) < len(limits):
        return None
    is_column = len(known) == 1 and all(internals.fixed(n) == 1 for n in node.meta["val"].shape[1:])
    return known if source is node or is_column else None
