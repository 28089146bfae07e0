"""The LU and QR factors of small matrices, in LAPACK's form and with its signs."""

from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions.matrices import (
    check_errors,
    first_failure,
    for_small,
    identity,
    no_failure,
)

aten: Any = internals.aten


def _grid(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The number of each element's row and of its column."""
    return torch.arange(matrix.shape[-2]).unsqueeze(1), torch.arange(matrix.shape[-1])


def _swapped(rows: Tensor, step: int, other: Tensor) -> Tensor:
    row, _ = _grid(rows)
    is_other = row == other[..., None, None]
    picked = torch.where(is_other, rows, 0).sum(-2, keepdim=True)
    return torch.where(row == step, picked, torch.where(is_other, rows[..., step, None, :], rows))


@for_small
def _lu_factor(matrix: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    if not pivot:
        return NotImplemented
    (row, column), info, pivots = _grid(matrix), no_failure(matrix), []
    for step in range(min(matrix.shape[-2:])):
        pivots.append(torch.where(row[:, 0] >= step, matrix[..., step].abs(), -1).argmax(-1))
        matrix = _swapped(matrix, step, pivots[-1])
        top = matrix[..., step, None, :]
        corner = top[..., step, None]
        info = first_failure(info, corner[..., 0, 0] == 0, step)
        factors = matrix[..., step, None] / torch.where(corner == 0, 1, corner)
        below = torch.where(column == step, factors, matrix - factors * top)
        matrix = torch.where((row > step) & (column >= step), below, matrix)
    return matrix, torch.stack(pivots, -1).int() + 1, info


@for_small
def _checked_lu_factor(matrix: Tensor, *, pivot: bool = True) -> Any:
    factors, pivots, info = aten.linalg_lu_factor_ex(matrix, pivot=pivot)
    check_errors(info, "linalg.lu_factor")
    return factors, pivots


@for_small
def _lu_unpack(
    factors: Tensor, pivots: Tensor, has_data: bool = True, has_pivots: bool = True
) -> Any:
    size, nothing = min(factors.shape[-2:]), factors.new_empty(0)
    order = identity(factors.mT)
    for step in range(size):
        order = _swapped(order, step, pivots[..., step] - 1)
    lower = factors[..., :size].tril(-1) + identity(factors.mT)[:, :size]
    data = (lower, factors[..., :size, :].triu()) if has_data else (nothing, nothing.clone())
    return order.mT if has_pivots else nothing.clone(), *data


@for_small
def _lu(matrix: Tensor, *, pivot: bool = True) -> Any:
    return _lu_unpack(*_lu_factor(matrix)[:2]) if pivot else NotImplemented


@for_small
def _lu_solve(
    factors: Tensor, pivots: Tensor, right: Tensor, *, left: bool = True, adjoint: bool = False
) -> Any:
    if not left:
        return _lu_solve(factors, pivots, right.mT, adjoint=not adjoint).mT
    order, lower, upper = _lu_unpack(factors, pivots)
    solve = aten.linalg_solve_triangular
    if adjoint:
        return order @ solve(lower.mT, solve(upper.mT, right, upper=False), upper=True)
    return solve(upper, solve(lower, order.mT @ right, upper=False), upper=True)


def _reflected(x: Tensor, vectors: Tensor, scales: Tensor, step: int) -> Tensor:
    """`x` after the reflection that is stored below the diagonal in the column `step`."""
    row, _ = _grid(vectors)
    vector = torch.where(row > step, vectors[..., step, None], (row == step).to(x.dtype))
    return x - scales[..., None, None] * vector * (vector * x).sum(-2, keepdim=True)


@for_small
def _reflections(matrix: Tensor) -> Any:
    """Householder's method. R is in the upper triangle, and the reflections are below it."""
    (row, column), scales = _grid(matrix), []
    for step in range(min(matrix.shape[-2:])):
        part = torch.where(row >= step, matrix[..., step, None], 0)
        first, largest = part[..., step, None, :], part.abs().amax(-2, keepdim=True)
        is_done = torch.where(row > step, part.abs(), 0).amax(-2, keepdim=True) == 0
        length = (part / largest).square().sum(-2, keepdim=True).sqrt() * largest
        corner = torch.where(is_done, first, torch.where(first < 0, length, -length))
        scales.append(torch.where(is_done, 0, (corner - first) / corner)[..., 0, 0])
        stored = torch.where(row > step, part / torch.where(is_done, 1, first - corner), corner)
        matrix = torch.where((column == step) & (row >= step), stored, matrix)
        matrix = torch.where(column > step, _reflected(matrix, matrix, scales[-1], step), matrix)
    return matrix, torch.stack(scales, -1)


@for_small
def _times_q(
    vectors: Tensor, scales: Tensor, x: Tensor, left: bool = True, transpose: bool = False
) -> Any:
    if not left:
        return _times_q(vectors, scales, x.mT, True, not transpose).mT
    for step in range(scales.shape[-1])[:: 1 if transpose else -1]:
        x = _reflected(x, vectors, scales[..., step], step)
    return x.clone()


@for_small
def _q(vectors: Tensor, scales: Tensor) -> Any:
    return _times_q(
        vectors, scales, identity(vectors.mT)[:, : vectors.shape[-1]].expand_as(vectors)
    )


@for_small
def _qr(matrix: Tensor, mode: str = "reduced") -> Any:
    vectors, scales = _reflections(matrix)
    size = matrix.shape[-2] if mode == "complete" else min(matrix.shape[-2:])
    q = (
        matrix.new_empty(0)
        if mode == "r"
        else _times_q(vectors, scales, identity(matrix.mT)[:, :size])
    )
    return q, vectors[..., :size, :].triu()


RULES: internals.Table = {
    aten.linalg_lu_factor_ex.default: _lu_factor,
    aten.linalg_lu_factor.default: _checked_lu_factor,
    aten.lu_unpack.default: _lu_unpack,
    aten.linalg_lu.default: _lu,
    aten.linalg_lu_solve.default: _lu_solve,
    aten.geqrf.default: _reflections,
    aten.ormqr.default: _times_q,
    aten.linalg_householder_product.default: _q,
    aten.linalg_qr.default: _qr,
}
