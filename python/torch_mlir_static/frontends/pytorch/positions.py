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


def source(node: Any) -> Any:
    """The node that all values of `node` are taken from."""
    while node and node.target in _MOVE_VALUES:
        node = node.args[0]
    return node


def limits(node: Any) -> list[Any]:
    """Sizes such that each value of `node` is a position along one of them. Empty if unknown."""
    if source(node).target is not aten.nonzero.default:
        return [size] if (size := limit(node)) else []
    user = node
    while node.target is not aten.nonzero.default:
        user, node = node, node.args[0]
    sizes = list(node.args[0].meta["val"].shape)
    if user.target is aten.select.int and user.args[1] in (1, -1):
        return [sizes[user.args[2]]]
    if user.target is aten.slice.Tensor and user.args[1:2] in ((1,), (-1,)):
        return sizes[slice(*user.args[2:4])] if _has_fixed_ends(user) else sizes
    return sizes


def _has_fixed_ends(piece: Any) -> bool:
    return len(piece.args) >= 4 and len(piece.all_input_nodes) == 1


def limit(node: Any) -> int | None:
    """What all values of `node` are below, if they are positions along a dim of a static size."""
    node = source(node)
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
    origin = node
    sizes: list[int | None] = [None]
    while origin and origin.target in _KEEP_ORDER:
        origin = origin.args[0]
    if origin and origin.target is aten.nonzero.default:
        sizes = list(map(internals.fixed, origin.args[0].meta["val"].shape))
    elif origin and origin.target is operator.getitem and origin.args[1] == 0:
        maker = origin.args[0]
        sizes = [limit(maker.args[0]) if maker.target is internals.UNIQUE else None]
    known = [size for size in sizes if size is not None]
    if not known or len(known) < len(sizes):
        return None
    is_column = len(known) == 1 and all(internals.fixed(n) == 1 for n in node.meta["val"].shape[1:])
    return known if origin is node or is_column else None
