"""Ops that PyTorch's own decompositions would tie to one value of a bounded size."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions import statistics

aten: Any = internals.aten


def _max_pool1d(
    x: Tensor,
    kernel_size: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> Any:
    if not any(map(internals.is_bounded, x.shape)):
        return NotImplemented
    window = [1, *kernel_size], [1, *(stride or kernel_size)], [0, *padding], [1, *dilation]
    return aten.max_pool2d(x.unsqueeze(-2), *window, ceil_mode).squeeze(-2)


def _take(x: Tensor, index: Tensor) -> Tensor:
    return x.flatten()[index.flatten()].view(index.shape)


def _take_along_dim(x: Tensor, index: Tensor, dim: int | None = None) -> Any:
    if all(isinstance(size, int) for size in (*x.shape, *index.shape)):
        return NotImplemented
    if dim is None:
        return _take(x, index.flatten())
    rows, positions = x.movedim(dim, -1), index.movedim(dim, -1)
    batch = torch.broadcast_shapes(rows.shape[:-1], positions.shape[:-1])  # type: ignore[no-untyped-call]
    positions = torch.where(positions < 0, positions + rows.shape[-1], positions)
    return rows.expand(*batch, -1).gather(-1, positions.expand(*batch, -1)).movedim(-1, dim)


def _kron(a: Tensor, b: Tensor) -> Tensor:
    rank = max(a.dim(), b.dim())
    left, right = ([1] * (rank - x.dim()) + list(x.shape) for x in (a, b))
    blocks = a.reshape([n for size in left for n in (size, 1)])
    within = b.reshape([n for size in right for n in (1, size)])
    return (blocks * within).reshape([m * n for m, n in zip(left, right, strict=True)])


RULES: internals.Table = {
    aten.kron.default: _kron,
    aten.cov.default: statistics.covariance,
    aten.max_pool1d.default: _max_pool1d,
    aten.take.default: _take,
    aten.take_along_dim.default: _take_along_dim,
}
