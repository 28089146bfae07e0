"""Which ops give a tensor that shares the memory of their first operand."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

from torch_mlir import ir

from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.irtools.types import TensorType

_MARK = "torch_static.view"


class Sharing(Enum):
    IN_ORDER = auto()
    """The result is the operand's elements, in their order."""
    PICKED = auto()
    """Each element of the result is one of the operand's."""
    UNSURE = auto()
    """It may be a view or a copy, by strides or dtypes that we do not know."""


_IN_ORDER = """tensor_static_info_cast aten.alias aten.detach aten.view aten._unsafe_view
    aten.squeeze aten.squeeze.dim aten.unsqueeze aten.unflatten.int aten.atleast_1d aten.atleast_2d
    prims.squeeze prims.view_of"""
_PICKED = """aten.select.int aten.slice.Tensor aten.narrow aten.t aten.transpose.int aten.permute
    aten.numpy_T aten.movedim.int aten.diagonal aten.expand aten.expand_as aten.broadcast_to"""
_SURE = dict.fromkeys(_IN_ORDER.split(), Sharing.IN_ORDER) | dict.fromkeys(
    _PICKED.split(), Sharing.PICKED
)
_RESHAPES = {"aten.reshape", "aten.reshape_as", "aten.flatten.using_ints"}

_TAKEN_FOR_COPIES = {
    *("aten.alias", "aten._unsafe_view", "aten.atleast_1d", "aten.atleast_2d", "aten.reshape_as"),
    *("aten.dropout", "aten.type_as", "aten.to.other", "aten.to.prim_Device"),
    *("aten._cast_Float", "aten._cast_Long", "aten.cpu", "aten.cuda", "aten.einsum"),
}
"""Stock gives these value semantics, though they may return their operand."""


def mutable(value: ir.Value) -> TensorType | None:
    type = TensorType.of(value)
    return None if type is None or type.has_value_semantics else type


def is_view(op: ir.Operation) -> bool:
    """Once stock has reduced the ops, no other kind takes a mutable tensor and gives one."""
    is_aten = op.name.startswith(("torch.aten.", "torch.prims.", "torch.tensor_static_info_cast"))
    ends = [*op.operands[:1], *op.results]
    return is_aten and len(op.results) == 1 and len(ends) == 2 and all(map(mutable, ends))


def sharing(view: ir.Operation) -> Sharing:
    name = ops.name_of(view)
    source, result = TensorType.of(view.operands[0]), TensorType.of(view.result)
    assert source is not None and result is not None
    if name in _RESHAPES and source.shape is not None and len(source.shape) <= 1:
        return Sharing.IN_ORDER
    is_same_dtype = source.dtype is not None and source.dtype == result.dtype
    with suppress(ops.NotConstantError):
        if (
            (name == "aten.dropout" and not ops.constant(view.operands[2]))
            or (name == "aten.type_as" and is_same_dtype)
            or (name == "aten.to.dtype" and is_same_dtype and _asks_for_no_copy(view))
        ):
            return Sharing.IN_ORDER
    return _SURE.get(name, Sharing.UNSURE)


def _asks_for_no_copy(cast: ir.Operation) -> bool:
    copy, memory_format = map(ops.constant, cast.operands[3:])
    return not copy and memory_format is None


def read(builder: Builder, tensor: ir.Value) -> ir.Value:
    """What a mutable tensor holds at this point."""
    type = mutable(tensor)
    assert type is not None
    return builder.op("copy.to_vtensor", replace(type, has_value_semantics=True), tensor)


def mark_hidden(module: ir.Module) -> None:
    """Note the views that stock is about to turn into copies."""
    for op in ops.walk(module):
        if ops.name_of(op) in _TAKEN_FOR_COPIES and op.name != "torch.operator":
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
                    op.operands[index] = read(Builder(op), operand)


def _viewed(op: ir.Operation) -> ir.Value | None:
    if op.name != "torch.aten.einsum":
        return op.operands[0]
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
