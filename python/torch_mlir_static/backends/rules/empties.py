"""Ops that make something out of a zero-sized tensor, which TOSA cannot even hold.

Once they do without it, the ops that computed it are dead.
"""

import math
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import Node, Stage, aten, rule
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, DYNAMIC, Number, Tensor

_OVER_NOTHING: dict[str, Number] = {
    **dict.fromkeys(("sum", "any", "mm", "bmm", "matmul", "linalg_vector_norm"), 0),
    **dict.fromkeys(("mean", "std", "var", "var_mean"), math.nan),
    **{"prod": 1, "linalg_det": 1, "all": True},
}


def cut_off_results(module: ir.Module) -> None:
    """A result without elements becomes a literal, so that no op has to compute it."""
    for function in ops.functions(module):
        end = ops.terminator(function)
        for position, value in enumerate(end.operands):
            x = Tensor.of(Builder(end, value.location), value)
            if x and 0 in x.shape and DYNAMIC not in x.shape and ops.producer(value):
                end.operands[position] = x.constant(np.empty(x.shape)).value
                _erase_if_unused(value)


def allocate_bytes(module: ir.Module) -> None:
    """An empty literal of ui8 -> empty(size), as torch-mlir converts it only without a sign."""
    for op in ops.find(module, "torch.vtensor.literal"):
        x = Tensor.of(Builder(op), op.result)
        if x and x.dtype == "ui8" and not x.numel:
            options = DTYPE_CODES[x.dtype], None, None, None, None
            aten.replace(op, [x.emit("empty.memory_format", x.shape, *options)])


def _erase_if_unused(value: ir.Value) -> None:
    """Folding would keep an op that the torch dialect does not have, as it might have effects."""
    pending = {ops.producer(value)}
    while pending:
        op = pending.pop()
        if op is not None and not len(op.regions) and not ops.is_used(op):
            pending |= set(map(ops.producer, op.operands))
            op.erase()


@rule("cat", stage=Stage.EMPTY, dynamic=True)
def drop_empty_parts(node: Node, parts: list[Tensor], dim: int) -> Tensor:
    """cat([empty, x, y]) -> cat([x, y]), each in the type of the result"""
    dtype = node.result.dtype
    filled = [part for part in parts if 0 not in part.shape]
    if not filled or (len(filled) == len(parts) and all(part.dtype == dtype for part in parts)):
        node.decline("no part is empty or of another type, or all are empty")
    filled = [part.to(dtype) for part in filled]
    return filled[0] if len(filled) == 1 else node.again(filled, dim)


@rule(
    "sum sum.dim_IntList prod prod.dim_int mean mean.dim any any.dim any.dims all all.dim"
    " linalg_vector_norm mm bmm matmul var.dim var.correction var_mean.dim var_mean.correction"
    " std std.dim std.correction linalg_det",
    stage=Stage.EMPTY,
)
def reduce_nothing(node: Node, x: Tensor, *_: Any) -> list[Tensor]:
    """sum(empty) -> full(0), and likewise other reductions and products of matrices"""
    if x.numel or not node.result.numel:
        node.decline("its operand has elements, or its result has none")
    fill = _OVER_NOTHING[node.name.partition(".")[0]]
    return [result.full(result.shape, fill) for result in node.results]


@rule("constant_pad_nd", stage=Stage.EMPTY)
def pad_nothing(node: Node, x: Tensor, _pads: list[int], fill: Number) -> Tensor:
    """constant_pad_nd(empty, fill) -> full(fill)"""
    if x.numel:
        node.decline("its operand has elements")
    return x.full(node.result.shape, fill)


@rule("scatter.src scatter_add slice_scatter diagonal_scatter", stage=Stage.EMPTY)
def scatter_nothing(node: Node, x: Tensor, *rest: Any) -> Tensor:
    """scatter(x, empty) -> x"""
    if all(item.numel for item in rest if isinstance(item, Tensor)):
        node.decline("it writes some elements")
    return x


@rule("empty.memory_format")
def uninitialized(node: Node, *_: Any) -> Tensor:
    """empty(size) -> full(size, 0), as StableHLO has no op for it"""
    if not node.result.numel:
        node.decline("its result has no elements")
    return node.result.full(node.result.shape, 0)
