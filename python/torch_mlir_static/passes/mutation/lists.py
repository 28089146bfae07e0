"""Keeps torch-mlir from reading a list of tensors as it was built, where it has changed since."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.passes.mutation import groups

_DISGUISE = "builtin.unrealized_conversion_cast"
_MARK = "torch_static.list"
_READERS = ("torch.aten.__getitem__.t", "torch.aten.len.t")


@contextmanager
def disguised(module: ir.Module) -> Iterator[None]:
    """Within the block, tensor ops take such lists as lists of values, which are left alone."""
    for op in filter(_is_tensor_op, ops.walk(module)):
        for index, operand in enumerate(op.operands):
            is_list = str(operand.type).startswith("!torch.list<")
            if is_list and groups.holds_mutable(operand) and not _is_as_built(operand):
                mark = {_MARK: ir.UnitAttr.get(op.context)}
                cast = Builder(op).create(_DISGUISE, [groups.as_values(operand)], [operand], mark)
                op.operands[index] = cast.result
    yield
    for op in ops.walk(module):
        if _MARK in op.attributes:
            op.result.replace_all_uses_with(op.operands[0])
            op.erase()


def _is_tensor_op(op: ir.Operation) -> bool:
    """The overloads for lists are called `t`."""
    return bool(op.name.startswith("torch.aten.") and not op.name.endswith((".t", ".left_t")))


def _is_as_built(tensors: ir.Value) -> bool:
    source = ops.producer(tensors)
    users = [use.owner.operation for use in tensors.uses]
    is_only_read = all(_is_tensor_op(user) or user.name in _READERS for user in users)
    return source is not None and source.name == "torch.prim.ListConstruct" and is_only_read
