"""Ops that make something out of a zero-sized tensor, which TOSA cannot even hold.

Once they do without it, the ops that computed it are dead.
"""

import math
from typing import Any

from torch_mlir_static.legalize.rules import BACK_ENDS, STABLEHLO, Node, Rule
from torch_mlir_static.legalize.tensor import Number, Tensor

_OVER_NOTHING: dict[str, Number] = {
    **dict.fromkeys(("sum", "any", "mm", "bmm", "matmul", "linalg_vector_norm"), 0),
    **{"prod": 1, "all": True, "mean": math.nan},
}


def drop_empty_parts(node: Node, parts: list[Tensor], dim: int) -> Tensor | None:
    """cat([empty, x, y]) -> cat([x, y]), each in the type of the result"""
    dtype = node.result.dtype
    filled = [part for part in parts if 0 not in part.shape]
    if not filled or (len(filled) == len(parts) and all(part.dtype == dtype for part in parts)):
        return None
    filled = [part.to(dtype) for part in filled]
    return filled[0] if len(filled) == 1 else node.again(filled, dim)


def reduce_nothing(node: Node, x: Tensor, *_: Any) -> Tensor | None:
    """sum(empty) -> full(0), and likewise other reductions and products of matrices"""
    if x.numel or not node.result.numel:
        return None
    return node.result.full(node.result.shape, _OVER_NOTHING[node.name.partition(".")[0]])


def pad_nothing(node: Node, x: Tensor, _pads: list[int], fill: Number) -> Tensor | None:
    """constant_pad_nd(empty, fill) -> full(fill)"""
    return None if x.numel else x.full(node.result.shape, fill)


def scatter_nothing(node: Node, x: Tensor, *rest: Any) -> Tensor | None:
    """scatter(x, empty) -> x"""
    return x if any(isinstance(item, Tensor) and not item.numel for item in rest) else None


def uninitialized(node: Node, *_: Any) -> Tensor | None:
    """empty(size) -> full(size, 0), as StableHLO has no op for it"""
    return node.result.full(node.result.shape, 0) if node.result.numel else None


RULES = (
    Rule("cat", drop_empty_parts, BACK_ENDS, dynamic=True),
    Rule(
        "sum sum.dim_IntList prod prod.dim_int mean mean.dim any any.dim any.dims all all.dim"
        " linalg_vector_norm mm bmm matmul",
        reduce_nothing,
        BACK_ENDS,
    ),
    Rule("constant_pad_nd", pad_nothing, BACK_ENDS),
    Rule("scatter.src scatter_add slice_scatter diagonal_scatter", scatter_nothing, BACK_ENDS),
    Rule("empty.memory_format", uninitialized, STABLEHLO),
)
