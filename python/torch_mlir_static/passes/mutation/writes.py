"""Follows the writes to a tensor and its views, so that each use gets one that never changes."""

from collections import defaultdict

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.passes.mutation import views
from torch_mlir_static.passes.mutation.groups import OVERWRITE, Group, as_values
from torch_mlir_static.passes.mutation.views import Facts, Sharing

_ANY = "!torch.vtensor"
_INT64 = 4


class _UnsureError(Exception):
    """What a use sees depends on something that we do not know."""


def follow(group: Group, facts: Facts) -> None:
    """Remove the writes to each tensor of `group` whose states can all be told."""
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
            return  # It came out of a container or a branch, and may be any tensor of the group.
    for root, its_users in users.items():
        if any(op.name == OVERWRITE for op in its_users):
            _follow_one(root, its_users, facts)


def _follow_one(root: ir.Operation, users: list[ir.Operation], facts: Facts) -> None:
    memory = _Memory(root, facts)
    try:
        uses = [use for op in users for use in memory.visit(op)]
    except _UnsureError:
        return  # What was built so far is dead code.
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
        self._names = {root.result}
        self._known = {root.result: root.operands[0]}
        """What each name has held since the last write, where that is at hand."""
        self._is_handed_on = False

    def visit(self, op: ir.Operation) -> list[tuple[ir.Operation, int, ir.Value]]:
        """For an op that stays: each of its operands that is this tensor, with what it holds."""
        builder = Builder(op)
        if op.name == OVERWRITE:
            if op.block != self._block or self._is_handed_on:
                raise _UnsureError
            self._write(builder, op.operands[1], op.operands[0])
            return []
        if views.is_view(op):
            self._names.add(op.result)
            self._known[op.result] = _replay(builder, op, self._read(builder, op.operands[0]))
            return []
        self._is_handed_on |= op.name != "torch.copy.to_vtensor"
        names = [(index, x) for index, x in enumerate(op.operands) if x in self._names]
        return [(op, index, self._read(builder, x)) for index, x in names]

    def _read(self, builder: Builder, tensor: ir.Value) -> ir.Value:
        if tensor in self._known:
            return self._known[tensor]
        view = self._sure_view(tensor)
        if view is None:
            raise _UnsureError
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
            raise _UnsureError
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
