"""Gives `!torch.tensor`s value semantics. Those whose writes cannot be followed stay as they are.

Stock turns each op in place into a pure op and an overwrite. The rest is ours: its
`torch-maximize-value-semantics` loses writes through some views, and stops at control flow.
"""

from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static import passes, signatures, stock
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.mutation import groups, views, writes


def remove(module: ir.Module) -> None:
    _refuse_reshaping(module)
    views.mark_hidden(module)
    # This pass refuses hidden ops. It folds only the ops that it converts.
    stock.run(module, "func.func(torch-reduce-op-variants)", "removing mutation")
    views.expose(module)
    passes.resolve(module)
    open_to_change = signatures.changeable(module)
    for function in ops.functions(module):
        for group in groups.of(function, is_signature_fixed=function not in open_to_change):
            if group.escapes:
                continue
            if group.is_written:
                writes.follow(group)
            else:
                groups.make_values(group)
    for function in open_to_change:
        signatures.match_body(function)


def _refuse_reshaping(module: ir.Module) -> None:
    for op_class in (dialect.AtenUnsqueeze_Op, dialect.AtenResize_Op):
        for op in ops.find(module, op_class):
            # Stock would take it for a write of the elements, and keep the old shape.
            raise LoweringError(
                f"{ops.name_of(op)} at {Origin.of(op.location)} changes a shape in place, which "
                "torch-mlir cannot follow. Use the form that gives a new tensor"
            )
