"""Replaces the ONNX ops that stock converts wrongly, or not at all, by `aten` ops.

Each file holds one family of ops, and ends with its table.
"""

from torch_mlir import ir

from torch_mlir_static.frontends.onnx.expansions import (
    convolution,
    fourier,
    grids,
    indexing,
    pooling,
    quantized,
    recurrent,
    reductions,
)
from torch_mlir_static.frontends.onnx.expansions.node import Expansion, apply
from torch_mlir_static.irtools import ops
from torch_mlir_static.targets import Target

_EXPANSIONS: dict[str, Expansion] = {
    f"onnx.{kind}": expansion
    for family in (convolution, fourier, grids, indexing, pooling, quantized, recurrent, reductions)
    for kind, expansion in family.EXPANSIONS.items()
}


def expand(module: ir.Module, target: Target) -> None:
    """Expand the ops of `module` whose types are resolved. Others are left to stock."""
    for op in ops.walk(module):
        if op.name == "torch.operator" and (expansion := _EXPANSIONS.get(ops.name_of(op))):
            apply(expansion, op, target)
