"""The ops that a mixture of experts routes its tokens with."""

from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals, positions

aten: Any = internals.aten


def _grouped_mm(
    rows: Tensor, weights: Tensor, offs: Any = None, bias: Any = None, out_dtype: Any = None
) -> Any:
    """Group `k` has the rows before `offs[k]` that no earlier group has, and takes `weights[k]`."""
    if offs is None or bias is not None or (rows.dim(), weights.dim()) != (2, 3):
        return NotImplemented
    row = torch.arange(rows.shape[0]).unsqueeze(1)
    result = rows.new_zeros(rows.shape[0], weights.shape[2])
    for group in reversed(range(weights.shape[0])):
        result = torch.where(row < offs[group], rows @ weights[group], result)
    return result.to(out_dtype or rows.dtype)


def _histc(x: Tensor, bins: int = 100, min: Any = 0, max: Any = 0) -> Any:
    """Where no range is given, it is that of the data."""
    values = x.flatten()
    if min == max:
        if not internals.fixed(x.numel()):
            return NotImplemented
        min, max = values.amin(), values.amax()
        margin = (min == max).to(x.dtype)
        min, max = min - margin, max + margin
    is_inside = (values >= min) & (values <= max)
    chosen = (
        torch.where(is_inside, (values - min) * bins / (max - min), 0).long().clamp(max=bins - 1)
    )
    return x.new_zeros(bins).scatter_add(0, chosen, is_inside.to(x.dtype))


def _bincount(x: Tensor, weights: Any = None, minlength: Any = 0) -> Any:
    """It has one count for each expert, if `x` holds positions among that many."""
    limit = positions.limit(internals.node_of(x))
    if limit is None or not isinstance(minlength, int) or limit > minlength or weights is not None:
        return NotImplemented
    return x.new_zeros(minlength, dtype=torch.int64).scatter_add(
        0, x.long(), torch.ones_like(x).long()
    )


RULES: internals.Table = {
    internals.GROUPED_MM: _grouped_mm,
    aten.histc.default: _histc,
    aten.bincount.default: _bincount,
}


def of_transformers() -> internals.Table:
    """The rules for the ops that transformers registers, once it is imported."""
    op = getattr(torch.ops.transformers, "grouped_mm_fallback", None)
    return {op.default: _grouped_mm} if op else {}
