"""Follows the writes to a tensor and its views, so that each use gets one that never changes."""

from collections import defaultdict

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.mutation import views
from torch_mlir_static.passes.mutation.groups import OVERWRITE, Group, as_values
from torch_mlir_static.passes.mutation.views import Facts, Sharing
from torch_mlir_static.rewrite.node import describe
from torch_mlir_static.support import switches

NAME = "writes.follow"
"""By which it is switched off."""

_ANY = "!torch.vtensor"
_INT64 = 4


class _UnsureError(Exception):
    """What a use sees depends on something that we do not know, which the message names."""


def follow(group: Group, facts: Facts) -> str | None:
    """Remove the writes to each tensor of `group` whose states can all be told.

    Gives the reason if some write stays.
    """
    if NAME in switches.current().disabled:
        return "it is switched off"
    if group.escape:
        return group.escape
    roots: dict[ir.Value, ir.Operation] = {}
    users: dict[ir.Operation, list[ir.Operation]] = defaultdict(list)
    for op in group.ops:
        for root in dict.fromkeys(roots[x] for x in op.operands if x in roots):
            users[root].append(op)
        if op.name == "torch.copy.to_tensor":
            roots[op.result] = op
        elif views.is_view(op) and op.operands[0] in roots:
            roots[op.result] = roots[op.operands[0]]
        elif op.name == OVERWRITE and op.operands[1] not in roots:
            # It may be any tensor of the group.
            return f"{_write(op)} is to an argument, or to what a container, branch or loop gives"
    failure = None
    for root, its_users in users.items():
        try:
            if any(op.name == OVERWRITE for op in its_users):
                _follow_one(root, its_users, facts)
        except _UnsureError as unsure:  # What was built so far is dead code.
            failure = str(unsure)
    return failure


def _write(op: ir.Operation) -> str:
    return f"the write at {Origin.of(op.location)}"


def _follow_one(root: ir.Operation, users: list[ir.Operation], facts: Facts) -> None:
    memory = _Memory(root, facts)
    uses = [use for op in users for use in memory.visit(op)]
    for op, index, value in uses:
        op.operands[index] = Builder(op).op("copy.to_tensor", op.operands[index].type, value)
    for op in reversed(users):
        if op.name == OVERWRITE or views.is_view(op):
            op.erase()
    root.erase()


class _Memory:
    """One tensor, as the ops that use it are visited in program order."""

    def __init__(self, root: ir.Operation, facts: Facts) -> None:
        self._block, self._facts = root.block, facts
        self._root = root.result
        self._names = {root.result}
        self._known = {root.result: root.operands[0]}
        """What each name has held since the last write, where that is at hand."""
        self._holder: ir.Operation | None = None
        """An op that has been handed the tensor, and may keep it."""

    def visit(self, op: ir.Operation) -> list[tuple[ir.Operation, int, ir.Value]]:
        """For an op that stays: each of its operands that is this tensor, with what it holds."""
        builder = Builder(op)
        if op.name == OVERWRITE:
            if op.block != self._block:
                raise _UnsureError(f"{_write(op)} is in a branch or a loop")
            if self._holder is not None:
                raise _UnsureError(f"{describe(self._holder)} holds the tensor before {_write(op)}")
            self._write(builder, op.operands[1], op.operands[0])
            return []
        if views.is_view(op):
            self._names.add(op.result)
            self._known[op.result] = _replay(builder, op, self._read(builder, op.operands[0]))
            return []
        if op.name != "torch.copy.to_vtensor":
            self._holder = op
        names = [(index, x) for index, x in enumerate(op.operands) if x in self._names]
        return [(op, index, self._read(builder, x)) for index, x in names]

    def _read(self, builder: Builder, tensor: ir.Value) -> ir.Value:
        if tensor in self._known:
            return self._known[tensor]
        view = self._sure_view(tensor)
        if view is None:
            names = (name for name in (tensor, *self._known) if name != self._root)
            unsure = next(name for name in names if self._sure_view(name) is None)
            raise _UnsureError(f"{describe(unsure.owner.operation)} may give a view or a copy")
        return _replay(builder, view, self._read(builder, view.operands[0]))

    def _write(self, builder: Builder, tensor: ir.Value, value: ir.Value) -> None:
        written = {tensor: value}
        while view := self._sure_view(tensor):
            tensor = view.operands[0]
            merged = self._put_back(builder, view, self._read(builder, tensor), value)
            value = builder.op("tensor_static_info_cast", as_values(tensor), merged)
            written[tensor] = value
        self._known = written

    def _sure_view(self, tensor: ir.Value) -> ir.Operation | None:
        op = ops.producer(tensor)
        is_sure = op and views.is_view(op) and views.sharing(op, self._facts) is not Sharing.UNSURE
        return op if is_sure else None

    def _put_back(
        self, builder: Builder, view: ir.Operation, whole: ir.Value, part: ir.Value
    ) -> ir.Value:
        """`whole`, with `part` where `view` looks. That view of the positions says where."""
        sharing = views.sharing(view, self._facts)
        if sharing is Sharing.REPEATED:
            raise _UnsureError(f"a write goes through {describe(view)}, which repeats elements")
        if view.name == "torch.tensor_static_info_cast":
            return part
        shape = builder.op("aten.size", "!torch.list<int>", whole)
        if sharing is Sharing.PICKED:
            count = builder.op("aten.numel", "!torch.int", whole)
            places = builder.op("aten.arange", _ANY, count, _INT64, None, None, None)
            places = builder.op("aten.view", _ANY, places, shape)
            places = builder.create(view.name, [_ANY], [places, *view.operands[1:]]).result
            flat, places, part = (
                builder.op("aten.flatten.using_ints", _ANY, x, 0, -1) for x in (whole, places, part)
            )
            part = builder.op("aten.index_put", _ANY, flat, [places], part, False)
        return builder.op("aten.view", _ANY, part, shape)


def _replay(builder: Builder, view: ir.Operation, whole: ir.Value) -> ir.Value:
    return builder.create(view.name, [as_values(view.result)], [whole, *view.operands[1:]]).result
