"""How an op shares the memory of its first operand. `Views.cpp` lists those that may."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.analysis import Fact
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.tables import VIEWS, VIEWS_TAKEN_FOR_COPIES, ViewKind
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.mutation.groups import as_values

Facts = Mapping[ir.Value, Fact]

_MARK = "torch_static.view"


class Sharing(Enum):
    IN_ORDER = auto()
    """The result is the operand's elements, in their order."""
    PICKED = auto()
    """The result is some of the operand's elements, each at most once."""
    REPEATED = auto()
    """The result may hold an element of the operand several times."""
    COPIED = auto()
    UNSURE = auto()
    """It may be a view or a copy, by strides or dtypes that we do not know."""


_SURE = {ViewKind.IN_ORDER: Sharing.IN_ORDER, ViewKind.PICKED: Sharing.PICKED}


def mutable(value: ir.Value) -> TensorType | None:
    type = TensorType.of(value)
    return None if type is None or type.has_value_semantics else type


def is_view(op: ir.Operation) -> bool:
    """Once torch-mlir has reduced the ops, no other kind takes a mutable tensor and gives one."""
    is_aten = op.name.startswith(("torch.aten.", "torch.prims.", "torch.tensor_static_info_cast"))
    ends = [*op.operands[:1], *op.results]
    return is_aten and len(op.results) == 1 and len(ends) == 2 and all(map(mutable, ends))


def sharing(view: ir.Operation, facts: Facts) -> Sharing:
    name = ops.name_of(view)
    kind = VIEWS.get(name, ViewKind.OTHER)
    source, result = (facts.get(value, Fact()) for value in (view.operands[0], view.result))
    if kind is ViewKind.EXPANSION:
        is_same_shape = source.shape is not None and source.shape == result.shape
        return Sharing.IN_ORDER if is_same_shape else Sharing.REPEATED
    if kind is ViewKind.RESHAPE and source.shape is not None and len(source.shape) <= 1:
        return Sharing.IN_ORDER
    with suppress(ops.NotConstantError):
        if name == "aten.dropout" and not ops.constant(view.operands[2]):
            return Sharing.IN_ORDER
        if kind is ViewKind.CAST and source.dtype and result.dtype:
            return _of_cast(view) if source.dtype == result.dtype else Sharing.COPIED
    return _SURE.get(kind, Sharing.UNSURE)


def _of_cast(cast: ir.Operation) -> Sharing:
    """For a cast that keeps the dtype."""
    if cast.name == "torch.aten.to.dtype":
        copies, memory_format = map(ops.constant, cast.operands[3:])
        if copies or memory_format is None:
            return Sharing.COPIED if copies else Sharing.IN_ORDER
    return Sharing.IN_ORDER if cast.name == "torch.aten.type_as" else Sharing.UNSURE


def cut_copies(module: ir.Module, facts: dict[ir.Value, Fact]) -> None:
    """op(x) -> to_tensor(op(to_vtensor(x))), for what looks like a view but surely copies"""
    for op in ops.walk(module):
        if is_view(op) and sharing(op, facts) is Sharing.COPIED:
            builder = Builder(op)
            operands = [_read(builder, op.operands[0]), *op.operands[1:]]
            value = builder.create(op.name, [as_values(op.result)], operands).result
            copy = builder.op("copy.to_tensor", op.result.type, value)
            facts[copy] = facts.pop(op.result)
            op.result.replace_all_uses_with(copy)
            op.erase()


def _read(builder: Builder, tensor: ir.Value) -> ir.Value:
    return builder.op("copy.to_vtensor", as_values(tensor), tensor)


def mark_hidden(module: ir.Module) -> None:
    """Note the views that torch-mlir is about to turn into copies."""
    for op in ops.walk(module):
        if ops.name_of(op) in VIEWS_TAKEN_FOR_COPIES and op.name != "torch.operator":
            source = _viewed(op)
            if source is not None and mutable(source) and mutable(op.result):
                op.attributes[_MARK] = ir.UnitAttr.get(op.context)


def expose(module: ir.Module) -> None:
    """Make the marked ops views again, and have each view take one mutable tensor alone."""
    for op in ops.walk(module):
        if _MARK in op.attributes:
            del op.attributes[_MARK]
            _share_again(op)
        elif is_view(op):
            for index, operand in enumerate(op.operands):
                if index and mutable(operand):
                    op.operands[index] = _read(Builder(op), operand)


def _viewed(op: ir.Operation) -> ir.Value | None:
    if op.name != "torch.aten.einsum":
        return op.operands[0]
    with suppress(ops.NotConstantError):
        taken, arrow, given = ops.constant(op.operands[0]).partition("->")
        if arrow and set(taken) - {*given, " "}:
            return None  # It sums.
    listed = ops.producer(op.operands[1])
    return listed.operands[0] if listed is not None and len(listed.operands) == 1 else None


def _share_again(op: ir.Operation) -> None:
    """to_tensor(op(to_vtensor(x))) -> op(x)"""
    source = _viewed(op)
    before = None if source is None else ops.producer(source)
    if before is None or before.name != "torch.copy.to_vtensor":
        return
    operands, tensor = list(op.operands), before.operands[0]
    for after in [use.owner.operation for use in op.result.uses]:
        if after.name != "torch.copy.to_tensor":
            continue
        builder = Builder(after)
        if op.name == "torch.aten.einsum":
            operands[1] = builder.op("prim.ListConstruct", "!torch.list<tensor>", tensor)
        else:
            operands[0] = tensor
        view = builder.create(op.name, [after.result.type], operands)
        after.result.replace_all_uses_with(view.result)
