"""Searches, ranks and writes by index that PyTorch has no decomposition for."""

import math
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

aten: Any = internals.aten


def _search_sorted(
    rows: Tensor,
    values: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Any:
    """A binary search, which finds one bit of each position in each step."""
    length, most = rows.shape[-1], internals.most(rows.shape[-1])
    if most is None:
        return NotImplemented
    if not isinstance(values, Tensor):
        values = torch.full((), values, dtype=torch.result_type(rows, values))
    rows = rows if sorter is None else rows.gather(-1, sorter)
    wanted = values.flatten() if rows.dim() == 1 else values
    found = torch.zeros_like(wanted, dtype=torch.int64)
    for bit in reversed(range(most.bit_length())):
        further = found + 2**bit
        passed = rows.gather(-1, further.clamp(max=length) - 1)
        stops = passed > wanted if right or side == "right" else passed >= wanted
        found = torch.where(stops | (further > length), found, further)
    return found.view(values.shape).to(torch.int32 if out_int32 else torch.int64)


def _put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], source.flatten(), accumulate).view(x.shape)


def _with_a_dim(x: Tensor) -> Tensor:
    return x if x.dim() else x.view(1)


def of_one_element(x: Tensor, *_: Any, **__: Any) -> Any:
    """The values and positions that an op finds in a 0-d tensor, which has no dim to search."""
    return NotImplemented if x.dim() else (x.clone(), torch.zeros_like(x, dtype=torch.int64))


def _strided_scatter(
    x: Tensor, source: Tensor, size: Any, stride: Any, storage_offset: Any = None
) -> Any:
    if not x.is_contiguous() or x.storage_offset():
        return NotImplemented
    places = torch.full((), storage_offset or 0)
    for length, step in zip(size, stride, strict=True):
        places = places.unsqueeze(-1) + torch.arange(length) * step
    return _put(x, places, source.to(x.dtype))


def _masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Any:
    """torch-mlir's decomposition broadcasts only the mask."""
    shape = torch.broadcast_shapes(x.shape, mask.shape)  # type: ignore[no-untyped-call]
    return NotImplemented if shape == x.shape else x.expand(shape).masked_scatter(mask, source)


def _index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    rows, source = _with_a_dim(x).movedim(dim, -1), _with_a_dim(source).movedim(dim, -1)
    positions = index.long().expand(source.shape)
    rows = rows.scatter_reduce(-1, positions, source, reduce, include_self=include_self)
    return rows.movedim(-1, dim).reshape(x.shape)


def _nan_median(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """A sort puts each NaN last."""
    values, positions = _with_a_dim(x).sort(dim=dim, stable=True)
    middle = ((values == values).sum(dim, keepdim=True) - 1).clamp(min=0) // 2
    found = values.gather(dim, middle), positions.gather(dim, middle)
    return found if keepdim and x.dim() else (found[0].squeeze(dim), found[1].squeeze(dim))


def _nonzero_static(x: Tensor, *, size: int, fill_value: int = -1) -> Any:
    """The k-th nonzero is where their running count first reaches k."""
    if not x.dim() or not x.numel():
        return NotImplemented
    places = _search_sorted((x.flatten() != 0).cumsum(0), torch.arange(1, size + 1))
    rows = [places // math.prod(x.shape[dim + 1 :]) % n for dim, n in enumerate(x.shape)]
    return torch.where((places < x.numel()).unsqueeze(1), torch.stack(rows, 1), fill_value)


def _angle(x: Tensor) -> Any:
    if x.is_complex():
        return NotImplemented
    x = x.to(torch.result_type(x, 1.0))
    return torch.where(x.isnan(), x, (x < 0).to(x.dtype) * math.pi)


RULES: internals.Table = {
    **dict.fromkeys(internals.overloads("searchsorted"), _search_sorted),
    **dict.fromkeys(
        internals.overloads("max.dim min.dim kthvalue.default cummax.default cummin.default"),
        of_one_element,
    ),
    aten.as_strided_scatter.default: _strided_scatter,
    aten.masked_scatter.default: _masked_scatter,
    aten.put.default: _put,
    aten.index_reduce.default: _index_reduce,
    aten.nanmedian.dim: _nan_median,
    aten.nanmedian.default: lambda x: _nan_median(x.flatten(), 0)[0],
    aten.angle.default: _angle,
}

FALLBACKS: internals.Table = {aten.nonzero_static.default: _nonzero_static}
