"""Replaces the ONNX ops that stock converts wrongly, or not at all, by `aten` ops.

Each file holds one family of ops, and ends with its table.
"""

from torch_mlir import ir

from torch_mlir_static.frontends.onnx.expansions import (
    arithmetic,
    convolution,
    fourier,
    grids,
    indexing,
    pooling,
    quantized,
    recurrent,
    reductions,
    unsigned,
)
from torch_mlir_static.frontends.onnx.expansions.node import Expansion, apply
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Target

_FAMILIES = (
    *(arithmetic, convolution, fourier, grids, indexing),
    *(pooling, quantized, recurrent, reductions),
)
_EXPANSIONS: dict[str, Expansion] = {
    f"onnx.{kind}": rule for family in _FAMILIES for kind, rule in family.EXPANSIONS.items()
}


def expand(module: ir.Module, target: Target) -> None:
    """Expand the ops of `module` whose types are resolved. Others are left to stock."""
    for op in ops.walk(module):
        unsigned.check(op, target)
        if op.name == "torch.operator" and (expansion := _EXPANSIONS.get(ops.name_of(op))):
            apply(expansion, op, target)
