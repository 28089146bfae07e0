"""Gives `!torch.tensor`s value semantics. Those whose writes cannot be followed stay as they are.

torch-mlir turns each op in place into a pure op and an overwrite. The rest is ours: its
`torch-maximize-value-semantics` loses writes through some views, and stops at control flow.
"""

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import analysis, ops, pass_runner, signatures
from torch_mlir_static.ir.attempts import Attempt
from torch_mlir_static.ir.native import op_handle
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.mutation import groups, lists, views, writes
from torch_mlir_static.support import switches

_NORMS = [f"torch.aten.{name}_norm" for name in ("batch", "native_batch", "instance")]


def remove(module: ir.Module) -> None:
    _reduce_ops(module)
    passes.resolve(module)
    tried = follow_writes(module)
    if listener := switches.current().listener:
        for attempt in tried:
            listener(str(attempt))
    for group in _groups(module):
        if not group.is_written and not group.escape:
            groups.make_values(group)
    for function in signatures.changeable(module):
        signatures.match_body(function)


def follow_writes(module: ir.Module) -> list[Attempt]:
    """Remove the writes that can be followed. Gives the outcome for each op that they concern."""
    facts = analysis.analyze(module).facts
    views.cut_copies(module, facts)
    tried = []
    for group in _groups(module):
        if group.is_written or group.escape:
            places = [(op_handle(op), ops.name_of(op), Origin.of(op.location)) for op in group.ops]
            failure = writes.follow(group, facts)
            tried += [Attempt(writes.NAME, *place, failure) for place in places]
    return tried


def _groups(module: ir.Module) -> list[groups.Group]:
    changeable = signatures.changeable(module)
    return [
        group
        for function in ops.functions(module)
        for group in groups.of(function, is_signature_fixed=function not in changeable)
    ]


def _reduce_ops(module: ir.Module) -> None:
    """Leave only views, containers and overwrites to work on mutable tensors."""
    _refuse_reshaping(module)
    _refuse_running_statistics(module)
    views.mark_hidden(module)
    with lists.disguised(module):
        # This pass refuses hidden ops. It folds only the ops that it converts.
        pass_runner.run(module, "func.func(torch-reduce-op-variants)", "removing mutation")
    views.expose(module)


def _refuse_reshaping(module: ir.Module) -> None:
    for op in ops.find(module, "torch.aten.unsqueeze_", "torch.aten.resize_"):
        # torch-mlir would take it for a write of the elements, and keep the old shape.
        raise LoweringError(
            f"{ops.name_of(op)} at {Origin.of(op.location)} changes a shape in place, which "
            "torch-mlir cannot follow. Use the form that gives a new tensor"
        )


def _refuse_running_statistics(module: ir.Module) -> None:
    """A norm in training writes to them, which neither its schema nor torch-mlir tells."""
    training = [op for op in ops.find(module, *_NORMS) if not _is_false(op.operands[5])]
    for op in training:
        for statistic in filter(_is_mutable, op.operands[3:5]):
            source = ops.producer(statistic)
            may_be_view = source is not None and any(map(_is_mutable, source.operands))
            if may_be_view or any(use.owner.operation not in training for use in statistic.uses):
                raise LoweringError(
                    f"{ops.name_of(op)} at {Origin.of(op.location)} updates running statistics "
                    "that other ops may read, which torch-mlir cannot follow. Use eval mode"
                )


def _is_mutable(value: ir.Value) -> bool:
    type = TensorType.of(value)
    return type is not None and not type.has_value_semantics


def _is_false(value: ir.Value) -> bool:
    try:
        return not ops.constant(value)
    except ops.NotConstantError:
        return False
