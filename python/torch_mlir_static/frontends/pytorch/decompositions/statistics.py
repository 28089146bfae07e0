"""Counting values, and drawing them by their weights."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions import indexing

aten: Any = internals.aten


def _mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The end of the first longest run of the sorted values."""
    if not x.dim():
        return indexing.of_one_element(x)
    values, positions = x.movedim(dim, -1).sort(stable=True)
    steps = torch.arange(values.shape[-1])
    starts = torch.where(values != values.roll(1, -1), steps, 0).cummax(-1).values
    end = (steps - starts).argmax(-1, keepdim=True)
    found = (part.gather(-1, end).movedim(-1, dim) for part in (values, positions))
    return tuple(part if keepdim else part.squeeze(dim) for part in found)


def _histogram(
    x: Tensor,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> tuple[Tensor, Tensor]:
    """The last bin holds its right edge too."""
    x = x.flatten()
    edges = bins.clone() if isinstance(bins, Tensor) else _even_edges(x, bins, range)
    count = edges.shape[0] - 1
    chosen = (torch.searchsorted(edges, x, right=True) - 1).clamp(0, count - 1)
    weights = torch.ones_like(x) if weight is None else weight.flatten()
    weights = torch.where((x >= edges[0]) & (x <= edges[-1]), weights, 0)
    totals = x.new_zeros(count).scatter_add(0, chosen, weights)
    return totals / totals.sum() / (edges[1:] - edges[:-1]) if density else totals, edges


def _even_edges(x: Tensor, bins: int, limits: Sequence[float] | None) -> Tensor:
    if limits is None and x.numel():
        low, high = x.amin(), x.amax()
    else:
        low, high = (x.new_full((), limit) for limit in limits or (0, 1))
    margin = (low == high).to(x.dtype) * 0.5
    low, high = low - margin, high + margin
    steps, width = torch.arange(bins + 1), (high - low) / bins
    return torch.where(steps < (bins + 1) // 2, low + width * steps, high - width * (bins - steps))


def _multinomial(weights: Tensor, count: Any, replacement: bool = False, **_: Any) -> Any:
    """Without replacement, it is the order in which clocks with those rates ring."""
    weights = weights.float()
    if not replacement:
        waits = -(-torch.rand_like(weights)).log1p().clamp(max=-1e-30)
        return (weights / weights.amax(-1, keepdim=True) / waits).topk(count).indices
    totals = weights.cumsum(-1)
    shares = torch.rand(*weights.shape[:-1], count) * totals[..., -1:]
    last = torch.where(weights > 0, torch.arange(weights.shape[-1]), 0).amax(-1, keepdim=True)
    return torch.searchsorted(totals, shares, right=True).minimum(last)


def _integers_like(x: Tensor, low: int, high: int, *, dtype: Any = None, **_: Any) -> Tensor:
    return torch.randint(low, high, x.shape).to(dtype or x.dtype)


def covariance(
    x: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Any = None
) -> Any:
    """PyTorch's own would fix a bounded size, and branch on the values of weights."""
    is_weighted = fweights is not None or aweights is not None
    if (
        x.is_complex()
        or x.dim() > 2
        or not (is_weighted or any(map(internals.is_bounded, x.shape)))
    ):
        return NotImplemented
    rows = x if x.dim() == 2 else x.reshape(1, -1)
    if not is_weighted:
        rows = rows if x.is_floating_point() else rows.float()
        centred = rows - rows.mean(1, keepdim=True)
        freedom = torch.full((), rows.shape[1] - correction, dtype=rows.dtype).clamp(min=0)
        return (centred @ centred.mT / freedom).squeeze()
    weights: Any = math.prod(each for each in (fweights, aweights) if each is not None)
    total = weights.sum()
    internals.assert_tensor((weights >= 0).all() & (total != 0), "the weights of cov are valid")
    centred = rows - (rows * weights).sum(1, keepdim=True) / total
    lost = correction if aweights is None else correction * (weights * aweights).sum() / total
    return (centred @ (centred * weights).mT / (total - lost).clamp(min=0)).squeeze()


RULES: internals.Table = {
    aten.mode.default: _mode,
    **dict.fromkeys(internals.overloads("histogram"), _histogram),
    aten.multinomial.default: _multinomial,
    aten.randint_like.default: lambda x, high, **options: _integers_like(x, 0, high, **options),
    aten.randint_like.low_dtype: _integers_like,
}
