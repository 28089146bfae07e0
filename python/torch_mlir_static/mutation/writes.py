"""Follows the writes to a tensor and its views, so that each read gets a value tensor."""

from dataclasses import replace

from torch_mlir import ir

from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.irtools.types import TensorType
from torch_mlir_static.mutation import views
from torch_mlir_static.mutation.groups import OVERWRITE, Group
from torch_mlir_static.mutation.views import Sharing

_ANY = "!torch.vtensor"
_INT64 = 4


class _UnsureError(Exception):
    """What a read sees depends on something that we do not know."""


def follow(group: Group) -> None:
    """Replace the group by value tensors, if it is one tensor that is written in its own block."""
    first = group.ops[0]
    if first.name != "torch.copy.to_tensor" or not all(map(ops.producer, group.values)):
        return
    memory = _Memory({first.result: first.operands[0]})
    reads: list[tuple[ir.Operation, int, ir.Value]] = []
    try:
        for op in group.ops[1:]:
            builder = Builder(op)
            if op.name == OVERWRITE and op.block == first.block:
                memory.write(builder, op.operands[1], op.operands[0])
            elif views.is_view(op):
                memory.known[op.result] = _replay(builder, op, memory.read(builder, op.operands[0]))
            elif op.name in ("torch.copy.to_vtensor", "func.return"):
                tensors = [(i, x) for i, x in enumerate(op.operands) if x in group.values]
                reads += [(op, index, memory.read(builder, x)) for index, x in tensors]
            else:
                return
    except _UnsureError:
        return  # What was built so far is dead code.

    for op, index, value in reads:
        op.operands[index] = value
    for op in reversed(group.ops):
        if op.name == "torch.copy.to_vtensor":
            op.result.replace_all_uses_with(op.operands[0])
        if op.name != "func.return":
            op.erase()


class _Memory:
    def __init__(self, known: dict[ir.Value, ir.Value]) -> None:
        self.known = known
        """What each name of the tensor has held since the last write, where that is at hand."""

    def read(self, builder: Builder, tensor: ir.Value) -> ir.Value:
        if tensor in self.known:
            return self.known[tensor]
        view = _sure_view(tensor)
        if view is None:
            raise _UnsureError
        return _replay(builder, view, self.read(builder, view.operands[0]))

    def write(self, builder: Builder, tensor: ir.Value, value: ir.Value) -> None:
        written = {tensor: value}
        while view := _sure_view(tensor):
            tensor = view.operands[0]
            merged = _put_back(builder, view, self.read(builder, tensor), value)
            value = written[tensor] = builder.op("tensor_static_info_cast", _pure(tensor), merged)
        self.known = written


def _sure_view(tensor: ir.Value) -> ir.Operation | None:
    op = ops.producer(tensor)
    return op if op and views.is_view(op) and views.sharing(op) is not Sharing.UNSURE else None


def _pure(tensor: ir.Value) -> TensorType:
    type = views.mutable(tensor)
    assert type is not None
    return replace(type, has_value_semantics=True)


def _replay(builder: Builder, view: ir.Operation, whole: ir.Value) -> ir.Value:
    return builder.create(view.name, [_pure(view.result)], [whole, *view.operands[1:]]).result


def _put_back(builder: Builder, view: ir.Operation, whole: ir.Value, part: ir.Value) -> ir.Value:
    """`whole`, with `part` where `view` looks. That view of the positions says where."""
    if view.name == "torch.tensor_static_info_cast":
        return part
    shape = builder.op("aten.size", "!torch.list<int>", whole)
    if views.sharing(view) is Sharing.PICKED:
        count = builder.op("aten.numel", "!torch.int", whole)
        places = builder.op("aten.arange", _ANY, count, _INT64, None, None, None)
        places = builder.op("aten.view", _ANY, places, shape)
        places = builder.create(view.name, [_ANY], [places, *view.operands[1:]]).result
        flat, places, part = (
            builder.op("aten.flatten.using_ints", _ANY, x, 0, -1) for x in (whole, places, part)
        )
        part = builder.op("aten.index_put", _ANY, flat, [places], part, False)
    return builder.op("aten.view", _ANY, part, shape)
