"""Gives a trace the values of tensors that do not depend on its inputs, where it needs them.

`self.past.item()` is then a plain number, and `x[self.mask]` has a static shape.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx

from torch_mlir_static.frontends.pytorch import internals

aten: Any = torch.ops.aten

_DATA_DEPENDENT = (
    *(internals.ITEM, aten.equal.default, aten.allclose.default),
    *(aten.nonzero.default, aten.repeat_interleave.Tensor, aten.bincount.default),
    *(internals.UNIQUE, aten.unique_dim.default, aten.unique_consecutive.default),
)
"""The ops whose result is a number, or has a shape that follows from values."""

_READ_NO_DATA = {
    *(aten.zeros_like.default, aten.ones_like.default, aten.full_like.default),
    *(aten.new_zeros.default, aten.new_ones.default, aten.new_full.default),
}


@dataclass(frozen=True)
class Use:
    """`op` was resolved to `result`, from the values of the real tensors `sources`."""

    op: str
    result: Any
    sources: tuple[torch.Tensor, ...]


class Constants:
    def __init__(self, on_use: Callable[[Use], None], state: Container[int]) -> None:
        """`state` has the ids of the real tensors that count as inputs."""
        self._on_use = on_use
        self._state = state
        self._variable: set[fx.Node] = set()

    def rules(self) -> internals.Table:
        """Decompositions for the ops that need values. They pass where those are unknown."""
        return {
            **{op: self._whole(op) for op in _DATA_DEPENDENT},
            **dict.fromkeys(internals.ASSERTS, self._assert),
            aten.index.Tensor: self._index,
            aten.index_put.default: self._index_put,
            aten.masked_select.default: self._masked_select,
        }

    def apply(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """`function` of the real values of traced arguments, or NotImplemented if one varies."""
        operands = [*args, *kwargs.values()]
        nodes = {id(t): internals.node_of(t) for t in operands if isinstance(t, torch.Tensor)}
        if None in nodes.values() or any(isinstance(item, torch.SymInt) for item in operands):
            return NotImplemented
        order = self._ancestors([node for node in nodes.values() if node])
        if order is None:
            return NotImplemented
        sources = _sources(order)
        with internals.untraced():
            values = _evaluate(order, sources)

            def real(item: Any) -> Any:
                return values[nodes[id(item)]] if id(item) in nodes else item

            result = function(*map(real, args), **{k: real(v) for k, v in kwargs.items()})
        self._on_use(Use(name, result, tuple(sources.values())))
        return result

    def elements(self, node: fx.Node) -> list[Any] | None:
        """The values in a tensor, or None if they depend on an input."""
        if (order := self._ancestors([node])) is None:
            return None
        sources = _sources(order)
        with internals.untraced():
            return list(torch.as_tensor(_evaluate(order, sources)[node]).flatten().tolist())

    def _ancestors(self, nodes: Sequence[fx.Node]) -> list[fx.Node] | None:
        """All that `nodes` are computed from, operands first. None if an input is among them."""
        found, pending = set(nodes), list(nodes)
        while pending:
            node = pending.pop()
            if node in self._variable or not _is_repeatable(node, self._state):
                if len(nodes) == 1:
                    self._variable.add(nodes[0])
                return None
            new = set(_data_operands(node)) - found
            found |= new
            pending += new
        return sorted(found)

    def _whole(self, op: Any) -> Callable[..., Any]:
        name = "aten.item" if op is internals.ITEM else str(op.overloadpacket)

        def rule(*args: Any, **kwargs: Any) -> Any:
            result = self.apply(name, op, *args, **kwargs)
            if isinstance(result, tuple):
                return tuple(map(internals.constant, result))
            return internals.constant(result) if isinstance(result, torch.Tensor) else result

        return rule

    def _assert(self, condition: torch.Tensor, message: str = "assertion failed") -> Any:
        holds = self.apply("aten._assert_async", bool, condition)
        return holds if holds is NotImplemented else internals.check(holds, message)

    def _without_masks(
        self, tensor: torch.Tensor, indices: Sequence[Any], only_constant: bool
    ) -> list[Any] | None:
        """`indices` with positions in the place of masks. None if no mask was replaced."""
        result: list[Any] = []
        for dim, index in _with_dims(indices):
            if not _is_mask(index) or not index.dim():
                result.append(index)
                continue
            if index.shape != tensor.shape[dim : dim + index.dim()]:
                raise IndexError(f"a mask {list(index.shape)} does not fit {list(tensor.shape)}")
            positions = self.apply("aten.nonzero", _positions, index)
            if positions is not NotImplemented:
                result += map(internals.constant, positions)
            else:
                result += [index] if only_constant else _positions(index)
        return None if list(map(id, result)) == list(map(id, indices)) else result

    def _index(self, tensor: torch.Tensor, indices: Sequence[Any]) -> Any:
        # torch-mlir's `index` cannot take a mask, so one that varies becomes `nonzero`.
        positions = self._without_masks(tensor, indices, only_constant=False)
        return NotImplemented if positions is None else aten.index(tensor, positions)

    def _index_put(self, tensor: torch.Tensor, indices: Sequence[Any], *rest: Any) -> Any:
        positions = self._without_masks(tensor, indices, only_constant=True)
        return NotImplemented if positions is None else aten.index_put(tensor, positions, *rest)

    def _masked_select(self, tensor: torch.Tensor, mask: torch.Tensor) -> Any:
        tensor, whole = aten.broadcast_tensors([tensor, mask])
        skipped = whole.dim() - mask.dim()  # A constant mask needs no positions along these.
        own = [*[None] * skipped, mask.expand(whole.shape[skipped:])]
        if skipped and (positions := self._without_masks(tensor, own, only_constant=True)):
            return aten.index(tensor, positions).flatten()
        return self._index(tensor, [whole])


def _is_mask(index: Any) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _with_dims(indices: Sequence[Any]) -> list[tuple[int, Any]]:
    """Each index with the first dim that it applies to."""
    widths = [index.dim() if _is_mask(index) else 1 for index in indices]
    return [(sum(widths[:position]), index) for position, index in enumerate(indices)]


def _positions(mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return mask.nonzero(as_tuple=True)


def _is_repeatable(node: fx.Node, state: Container[int]) -> bool:
    """Whether `node` gives the same result whenever its operands are the same."""
    if node.op == "get_attr":
        value = internals.attribute_of(node)
        return isinstance(value, torch.Tensor) and id(value) not in state
    is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    return node.op == "call_function" and not is_random


def _reads_only_shape(node: fx.Node) -> bool:
    if node.target not in _READ_NO_DATA:
        return False
    return all(isinstance(size, int) for size in node.all_input_nodes[0].meta["val"].shape)


def _data_operands(node: fx.Node) -> list[fx.Node]:
    return node.all_input_nodes[_reads_only_shape(node) :]


def _sources(order: Sequence[fx.Node]) -> dict[fx.Node, Any]:
    return {node: internals.attribute_of(node) for node in order if node.op == "get_attr"}


def _evaluate(order: Sequence[fx.Node], sources: dict[fx.Node, Any]) -> dict[Any, Any]:
    values = {node: tensor.detach() for node, tensor in sources.items()}

    def operand(node: fx.Node) -> Any:
        like: Any = node.meta.get("val")
        return values[node] if node in values else torch.zeros(like.shape, dtype=like.dtype)

    for node in order:
        if callable(node.target):
            args, kwargs = fx.map_arg((node.args, node.kwargs), operand)
            values[node] = node.target(*args, **kwargs)
    return values
