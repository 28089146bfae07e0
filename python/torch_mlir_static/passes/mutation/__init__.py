"""Gives `!torch.tensor`s value semantics. Those whose writes cannot be followed stay as they are.

Stock turns each op in place into a pure op and an overwrite. The rest is ours: its
`torch-maximize-value-semantics` loses writes through some views, and stops at control flow.
"""

from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static import passes
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import analysis, ops, signatures, stock
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.mutation import groups, lists, views, writes


def remove(module: ir.Module) -> None:
    _reduce_ops(module)
    passes.resolve(module)
    facts = analysis.analyze(module).facts
    views.cut_copies(module, facts)
    changeable = signatures.changeable(module)
    for function in ops.functions(module):
        is_signature_fixed = function not in changeable
        for group in groups.in_sight(function, is_signature_fixed):
            writes.follow(group, facts)
        for group in groups.in_sight(function, is_signature_fixed):
            if not group.is_written:
                groups.make_values(group)
    for function in changeable:
        signatures.match_body(function)


def _reduce_ops(module: ir.Module) -> None:
    """Leave only views, containers and overwrites to work on mutable tensors."""
    _refuse_reshaping(module)
    views.mark_hidden(module)
    with lists.disguised(module):
        # This pass refuses hidden ops. It folds only the ops that it converts.
        stock.run(module, "func.func(torch-reduce-op-variants)", "removing mutation")
    views.expose(module)


def _refuse_reshaping(module: ir.Module) -> None:
    for op_class in (dialect.AtenUnsqueeze_Op, dialect.AtenResize_Op):
        for op in ops.find(module, op_class):
            # Stock would take it for a write of the elements, and keep the old shape.
            raise LoweringError(
                f"{ops.name_of(op)} at {Origin.of(op.location)} changes a shape in place, which "
                "torch-mlir cannot follow. Use the form that gives a new tensor"
            )
