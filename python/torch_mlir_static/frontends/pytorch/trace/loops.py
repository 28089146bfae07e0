"""A Python loop over the positions that data picks: `for expert in is_hit.nonzero(): ...`.

The body runs once for each position that could be picked, and what it does to tensors counts
only if that one is. A body that leaves anything else behind, or that could fail, is refused.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product, takewhile
from traceback import walk_stack
from types import FrameType
from typing import Any, NoReturn

import torch
from torch import Tensor, fx

from torch_mlir_static.frontends.pytorch import internals, positions
from torch_mlir_static.frontends.pytorch.trace import failures, hazards, statements
from torch_mlir_static.frontends.pytorch.trace.reachable import Reachable
from torch_mlir_static.frontends.pytorch.trace.snapshots import Snapshot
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
    nodes: list[fx.Node] = field(default_factory=list)


@dataclass
class Loops:
    origin: Callable[[], Origin]
    holders: Callable[[], list[Any]]
    """Gives the containers and the variables that the model is made of."""
    traced: Callable[[Tensor], Tensor]
    known: hazards.Known
    on_refusal: Callable[[Exception], None]
    _turns: list[_Turn] = field(default_factory=list)
    _carried: dict[int, tuple[Tensor, Any, Origin]] = field(default_factory=dict)
    """Tensors that are the same one in eager if some turns are not taken, each with its node."""

    def unbind(self, rows: Tensor, dim: int = 0) -> Any:
        """The rule for `Tensor.unbind`, which `Tensor.__iter__` calls."""
        if not rows.dim() or internals.hint(rows.shape[0]) is not None:
            return NotImplemented
        stack = (frame for frame, _ in walk_stack(inspect.currentframe()))
        frame = next(
            (each.f_back for each in stack if each.f_code is Tensor.__iter__.__code__), None
        )
        loop = statements.starting_loop(frame) if frame else None
        limits = positions.ascending(internals.node_of(rows))
        if frame is None or loop is None or limits is None or math.prod(limits) > MAX_TURNS:
            return NotImplemented
        return self._run(rows, limits, frame, loop)

    def note_node(self, node: fx.Node) -> None:
        if self._turns:
            self._turns[-1].nodes.append(node)

    def note_check(self) -> None:
        """What holds in a turn that is taken is no fact about the other ones."""
        if self._turns:
            self._refuse(self._turns[-1].origin, hazards.CHECKS, self.origin())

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
            self._refuse(self._turns[-1].origin, "is left early")
        for key in self._carried:
            self._check_unwritten(key)

    def _run(
        self, rows: Tensor, limits: Sequence[int], frame: FrameType, loop: statements.Loop
    ) -> Iterator[Tensor]:
        origin, table = self.origin(), rows.reshape(rows.shape[0], len(limits))
        rows_then, of_model = internals.node_of(rows), Snapshot(self.holders())
        scope = {**frame.f_globals, **frame.f_locals}
        objects = Reachable(scope.get(name) for name in loop.named & loop.live)
        if kind := objects.opaque():
            self._refuse(origin, f"can reach a {kind}, which may change with each of them")
        for place in product(*map(range, limits)):
            is_picked = (table == torch.tensor(place)).all(1).any()
            before = dict(frame.f_locals)
            self._turns.append(turn := _Turn(origin))
            yield torch.tensor(place, dtype=rows.dtype).view(rows.shape[1:])
            if self._turns[-1] is not turn:
                self.check_ended()
            self._turns.pop()
            if objects.has_changed():
                self._refuse(origin, "changes a Python object")
            for node in turn.nodes:
                if deed := hazards.of(node, self.known):
                    self._refuse(origin, deed, node.meta["origin"])
            self._undo_writes(turn, is_picked)
            after = dict(frame.f_locals)
            for name in sorted(loop.live):
                self._carry(turn, is_picked, name, *(x.get(name, MISSING) for x in (before, after)))
        if of_model.has_changed():
            self._refuse(origin, "changes a Python object")
        if internals.node_of(rows) is not rows_then:
            self._refuse(origin, "writes to the positions that it goes over")

    def _undo_writes(self, turn: _Turn, is_picked: Tensor) -> None:
        """The last first: a view may have been found after its base was written to."""
        found = turn.found.values()
        written = [(x, old) for x, old, node in found if internals.node_of(x) is not node]
        for tensor, old in reversed(written):
            if not _are_alike(old, tensor):
                self._refuse(turn.origin, "changes the shape of a tensor")
            tensor.copy_(torch.where(is_picked, tensor, old))

    def _carry(self, turn: _Turn, is_picked: Tensor, name: str, old: Any, new: Any) -> None:
        """`total = total + x` keeps the old total, unless the position is picked."""
        if new is old:
            return
        if old is MISSING and id(new) in turn.made:
            self._refuse(turn.origin, f"keeps a tensor that it makes in {name}")
        if id(new) not in turn.made or not _are_alike(old, new):
            self._refuse(turn.origin, f"assigns to {name}")
        earlier = takewhile(lambda x: x is not new, turn.made.values())
        others = [*earlier, *(x for x, _, _ in turn.found.values())]
        if any(type(x) is type(new) and internals.are_aliases(x, new) for x in others):
            self._refuse(turn.origin, f"assigns a view to {name}")
        self._check_unwritten(id(new))  # An inner loop may have carried it.
        old = self.traced(old)
        turn.found[id(new)] = new, old, None  # No other variable may have it too.
        new.copy_(torch.where(is_picked, new, old))
        self._carried[id(new)] = new, internals.node_of(new), turn.origin
        self._carried.setdefault(id(old), (old, internals.node_of(old), turn.origin))

    def _check_unwritten(self, key: int) -> None:
        if key in self._carried:
            tensor, node, origin = self._carried[key]
            if internals.node_of(tensor) is not node:
                self._refuse(origin, "replaces a tensor that is later written to in place")

    def _refuse(self, origin: Origin, deed: str, where: Origin | None = None) -> NoReturn:
        deed += f" at line {where.line}" if where and where.file == origin.file else ""
        self.on_refusal(error := failures.loop_on_data(origin, deed))
        raise error


def _are_alike(old: Any, new: Tensor) -> bool:
    return isinstance(old, Tensor) and (str(old.shape), old.dtype) == (str(new.shape), new.dtype)
