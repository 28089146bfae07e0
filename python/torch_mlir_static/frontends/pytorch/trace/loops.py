"""A Python loop over the positions that data picks: `for expert in is_hit.nonzero(): ...`.

The body runs once for each position that could be picked, and what it does to tensors counts
only if that one is. A body that leaves anything else behind is refused.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from traceback import walk_stack
from types import FrameType, ModuleType
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals, positions
from torch_mlir_static.frontends.pytorch.trace import failures, statements
from torch_mlir_static.frontends.pytorch.trace.snapshots import CONTAINERS, Snapshot
from torch_mlir_static.guards.guard import MISSING
from torch_mlir_static.ir.origins import Origin

MAX_TURNS = 1024


@dataclass
class _Turn:
    """One run of a loop's body. Tensors are kept by their ids."""

    origin: Origin
    made: dict[int, Tensor] = field(default_factory=dict)
    found: dict[int, tuple[Tensor, Tensor, Any]] = field(default_factory=dict)
    """The older tensors that it uses, each with the value and the node that it had then."""


class Loops:
    def __init__(self, origin: Callable[[], Origin], holders: Callable[[], list[Any]]) -> None:
        """`holders` gives the containers and the variables that the model is made of."""
        self._origin, self._holders = origin, holders
        self._turns: list[_Turn] = []
        self._left: dict[int, tuple[Tensor, Origin]] = {}
        self._carried: dict[int, tuple[Tensor, Tensor]] = {}

    def unbind(self, rows: Tensor, dim: int = 0) -> Any:
        """The rule for `Tensor.unbind`, which `Tensor.__iter__` calls."""
        if not rows.dim() or internals.hint(rows.shape[0]) is not None:
            return NotImplemented
        stack = (frame for frame, _ in walk_stack(inspect.currentframe()))
        frame = next(
            (each.f_back for each in stack if each.f_code is Tensor.__iter__.__code__), None
        )
        shared = statements.shared_names(frame) if frame else None
        limits = positions.ascending(internals.node_of(rows))
        if frame is None or shared is None or limits is None or math.prod(limits) > MAX_TURNS:
            return NotImplemented
        return self._run(rows, limits, frame, shared)

    def current(self, tensor: Tensor) -> Tensor:
        """What the model means by `tensor`, which a turn that has ended may have made."""
        while id(tensor) in self._carried:
            tensor = self._carried[id(tensor)][1]
        if id(tensor) in self._left:
            raise failures.loop_on_data(self._left[id(tensor)][1], "keeps a tensor that it makes")
        return tensor

    def watch(self, function: Callable[[], Any], operands: Any) -> Any:
        """Call `function`, which may write to the tensors in `operands`."""
        if not self._turns:
            return function()
        given = {id(x): x for x in internals.leaves(operands) if isinstance(x, Tensor)}
        for turn, (key, x) in product(self._turns, given.items()):
            if key not in turn.made and key not in turn.found:
                turn.found[key] = x, x.clone(), internals.node_of(x)
        result = function()
        for turn, x in product(self._turns, internals.leaves(result)):
            if isinstance(x, Tensor) and id(x) not in given:
                turn.made[id(x)] = x
        return result

    def check_ended(self) -> None:
        if self._turns:
            raise failures.loop_on_data(self._turns[-1].origin, "is left early")

    def _run(
        self, rows: Tensor, limits: Sequence[int], frame: FrameType, shared: set[str]
    ) -> Iterator[Tensor]:
        origin, table = self._origin(), rows.reshape(rows.shape[0], len(limits))
        others = Snapshot([*self._holders(), *_containers(list(frame.f_locals.values()))])
        for place in product(*map(range, limits)):
            is_picked = (table == torch.tensor(place)).all(1).any()
            before = dict(frame.f_locals)
            self._turns.append(turn := _Turn(origin))
            yield torch.tensor(place, dtype=rows.dtype).view(rows.shape[1:])
            if self._turns[-1] is not turn:
                self.check_ended()
            self._turns.pop()
            _undo_writes(turn, is_picked)
            after = dict(frame.f_locals)
            for name in sorted(shared):
                self._carry(turn, is_picked, name, *(x.get(name, MISSING) for x in (before, after)))
            self._left |= {key: (x, origin) for key, x in turn.made.items()}
        if others.has_changed():
            raise failures.loop_on_data(origin, "changes a Python object")

    def _carry(self, turn: _Turn, is_picked: Tensor, name: str, old: Any, new: Any) -> None:
        """`total = total + x` keeps the old total, unless the position is picked."""
        if new is old:
            return
        made = self.current(new) if isinstance(new, Tensor) else None
        is_spent = isinstance(old, Tensor) and id(old) in self._left.keys() - self._carried.keys()
        if id(made) in turn.made and (old is MISSING or is_spent):
            return  # Whoever reads it later is refused.
        if made is None or id(made) not in turn.made or not _are_alike(old, made):
            raise failures.loop_on_data(turn.origin, f"assigns to {name}")
        self._carried[id(made)] = made, torch.where(is_picked, made, old)


def _undo_writes(turn: _Turn, is_picked: Tensor) -> None:
    """The last first: a view may have been found after its base was written to."""
    written = [(x, old) for x, old, node in turn.found.values() if internals.node_of(x) is not node]
    for tensor, old in reversed(written):
        if not _are_alike(old, tensor):
            raise failures.loop_on_data(turn.origin, "changes the shape of a tensor")
        tensor.copy_(torch.where(is_picked, tensor, old))


def _are_alike(old: Any, new: Tensor) -> bool:
    return isinstance(old, Tensor) and (str(old.shape), old.dtype) == (str(new.shape), new.dtype)


def _containers(values: Sequence[Any], depth: int = 3) -> Iterator[Any]:
    """Those among `values` and within them, with the attributes of objects."""
    for value in values if depth else ():
        if not isinstance(value, (*CONTAINERS, tuple, Tensor, type, ModuleType)):
            value = getattr(value, "__dict__", None)
        if isinstance(value, CONTAINERS):
            yield value
        if isinstance(value, (*CONTAINERS, tuple)):
            items = value.values() if isinstance(value, dict) else value
            yield from _containers(list(items), depth - 1)
