"""The eigenvalues of a symmetric matrix, and singular values.

The number of steps is fixed, so the method is one whose error does not depend on the data: a few
roundings of the largest value. The vectors are left out: their signs would not be eager's.
"""

import math
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions.matrices import for_small

aten: Any = internals.aten

_PARTS = 32
"""Each round of the search cuts an interval into so many."""


def _tridiagonal(matrix: Tensor, negligible: float) -> tuple[list[Tensor], list[Tensor]]:
    """The diagonal of a similar matrix, and the squares beside it, by Householder's method."""
    diagonal, squares = [matrix[..., :1, :1]], []
    for size in range(matrix.shape[-1] - 1, 0, -1):
        column, matrix = matrix[..., 1:, :1], matrix[..., 1:, 1:]
        square = (column * column).sum(-2, keepdim=True)
        if size > 1:
            first, length = column[..., :1, :], square.sqrt()
            first = first + torch.where(first < 0, -length, length)
            normal = torch.cat([first, column[..., 1:, :]], -2)
            weight = torch.where(square > negligible, 1 / (length * first.abs()), 0)
            image = (matrix * normal.mT).sum(-1, keepdim=True) * weight
            image = image - normal * ((image * normal).sum(-2, keepdim=True) * weight * 0.5)
            change = normal * image.mT
            matrix = matrix - (change + change.mT)
        diagonal.append(matrix[..., :1, :1])
        squares.append(square.clamp(min=negligible))
    return diagonal, squares


def _count_below(diagonal: list[Tensor], squares: list[Tensor], points: Tensor) -> Tensor:
    """By Sylvester's law, as many eigenvalues are below a point as pivots are negative."""
    pivot = diagonal[0] - points
    pivots = [pivot]
    for entry, square in zip(diagonal[1:], squares, strict=True):
        pivot = entry - points - square / pivot
        pivots.append(pivot)
    return (torch.stack(pivots) < 0).sum(0)


def _ranked(matrix: Tensor, ranks: Tensor) -> Tensor:
    """The eigenvalues that have these positions in rising order."""
    limits = torch.finfo(matrix.dtype)
    largest = matrix.abs().amax((-2, -1), keepdim=True)
    matrix = matrix / largest.clamp(min=limits.tiny)
    bands = _tridiagonal(matrix, limits.eps**4)
    width = 2.0 ** (matrix.shape[-1].bit_length() + 1)
    low = matrix.new_full((), -width / 2)
    for _ in range(math.ceil(math.log(4 * width / limits.eps, _PARTS))):
        width /= _PARTS
        points = low + torch.arange(1, _PARTS, dtype=matrix.dtype) * width
        is_passed = _count_below(*bands, points) <= ranks.unsqueeze(1)
        low = torch.where(is_passed, points, low).amax(-1, keepdim=True)
    return (low * largest).squeeze(-1)


@for_small
def _eigenvalues(matrix: Tensor, UPLO: str = "L") -> Any:
    lower = matrix if UPLO.upper() == "L" else matrix.mT
    return _ranked(lower.tril() + lower.tril(-1).mT, torch.arange(matrix.shape[-1]))


@for_small
def _singular_values(matrix: Tensor, *, driver: str | None = None) -> Any:
    """They are the largest eigenvalues of [[0, matrix], [matrix.mT, 0]]."""
    rows, columns = matrix.shape[-2:]
    corner = torch.constant_pad_nd(matrix, (rows, 0, 0, columns))
    ranks = rows + columns - 1 - torch.arange(min(rows, columns))
    return _ranked(corner + corner.mT, ranks).clamp(min=0)


RULES: internals.Table = {
    aten.linalg_svdvals.default: _singular_values,
    aten.linalg_eigvalsh.default: _eigenvalues,
}
