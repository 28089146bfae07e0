"""Inverses, solutions and factors of small matrices, with one step for each row."""

import functools
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

aten: Any = torch.ops.aten

_MAX_ROWS = 128


def _is_small(matrix: Tensor) -> bool:
    rows = matrix.shape[-1]
    return isinstance(rows, int) and 0 < rows <= _MAX_ROWS and not matrix.is_complex()


def _no_failure(matrix: Tensor) -> Tensor:
    return matrix.new_zeros(matrix.shape[:-2], dtype=torch.int32)


def _first_failure(info: Tensor, fails: Tensor, step: int) -> Tensor:
    """As LAPACK tells it: the number of the first step that failed, or 0."""
    return torch.where((info == 0) & fails, step + 1, info)


def _eliminate(matrix: Tensor, right: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Gauss-Jordan with partial pivoting.

    It gives `x` in `matrix @ x == right`, the step that failed, and the determinant's factors.
    """
    size = matrix.shape[-1]
    batch = torch.broadcast_shapes(matrix.shape[:-2], right.shape[:-2])  # type: ignore[no-untyped-call]
    rows = torch.cat([matrix.expand(*batch, -1, -1), right.expand(*batch, -1, -1)], -1)
    row, info = torch.arange(size).unsqueeze(1), _no_failure(rows)
    factors = []
    for step in range(size):
        sizes = torch.where(row >= step, rows[..., step : step + 1].abs(), -1)
        is_pivot = row == sizes.argmax(-2, keepdim=True)
        pivot = torch.where(is_pivot, rows, 0).sum(-2, keepdim=True)
        info = _first_failure(info, pivot[..., 0, step] == 0, step)
        factor = pivot[..., 0, step]
        factor = torch.where(is_pivot[..., step, 0], factor, -factor)
        factors.append(torch.where(info == 0, factor, 0))
        rows = torch.where(is_pivot, rows[..., step : step + 1, :], rows)
        pivot = pivot / pivot[..., step : step + 1]
        rows = torch.where(row == step, pivot, rows - rows[..., step : step + 1] * pivot)
    return rows[..., size:], info, factors


def _inverse(matrix: Tensor, *, check_errors: bool = False) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    return _eliminate(matrix, _identity(matrix))[:2]


def _identity(like: Tensor) -> Tensor:
    index = torch.arange(like.shape[-1])
    return (index == index.unsqueeze(1)).to(like.dtype)


def _determinant(matrix: Tensor) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    return functools.reduce(torch.mul, _eliminate(matrix, matrix[..., :1])[2])


def _log_determinant(matrix: Tensor) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    factors = _eliminate(matrix, matrix[..., :1])[2]
    signs = functools.reduce(torch.mul, map(torch.sign, factors))
    return signs, torch.stack(factors).abs().log().sum(0)


def _solve_triangular(
    matrix: Tensor, right: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    matrix = matrix.triu() if upper else matrix.tril()
    matrix = torch.where(_identity(matrix) > 0, 1, matrix) if unitriangular else matrix
    return _eliminate(matrix, right)[0] if left else _eliminate(matrix.mT, right.mT)[0].mT


def _cholesky_solve(right: Tensor, factor: Tensor, upper: bool = False) -> Any:
    if not _is_small(factor):
        return NotImplemented
    lower = factor.mT if upper else factor
    return _solve_triangular(lower.mT, _solve_triangular(lower, right, upper=False), upper=True)


def _solve(matrix: Tensor, right: Tensor, *, left: bool = True) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    if not left:
        return _solve(matrix.mT, right.mT).mT
    is_vector = right.dim() == 1 or right.shape == matrix.shape[:-1]
    solution, info, _ = _eliminate(matrix, right.unsqueeze(-1) if is_vector else right)
    _check_errors(info, "linalg.solve")
    return solution.squeeze(-1) if is_vector else solution


def _cholesky(matrix: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    if not _is_small(matrix):
        return NotImplemented
    rest, columns = matrix.mT if upper else matrix, []
    row, info = torch.arange(matrix.shape[-1]), _no_failure(matrix)
    for step in range(matrix.shape[-1]):
        info = _first_failure(info, ~(rest[..., step, step] > 0), step)
        column = torch.where(row >= step, rest[..., step], 0) / rest[..., step, step, None].sqrt()
        rest = rest - column.unsqueeze(-1) * column.unsqueeze(-2)
        columns.append(column)
    return torch.stack(columns, -2 if upper else -1), info


def _check_errors(info: Tensor, api_name: str, *, is_matrix: bool = False) -> None:
    need = "positive-definite" if "cholesky" in api_name else "not singular"
    internals.assert_tensor((info == 0).all(), f"the matrix of {api_name} is {need}")


RULES: internals.Table = {
    aten.linalg_inv_ex.default: _inverse,
    aten.linalg_solve.default: _solve,
    aten.linalg_cholesky_ex.default: _cholesky,
    aten.linalg_solve_triangular.default: _solve_triangular,
    aten.cholesky_solve.default: _cholesky_solve,
    aten.cholesky_inverse.default: lambda x, upper=False: _cholesky_solve(_identity(x), x, upper),
    internals.CHECK_FACTORIZATION: _check_errors,
}

FALLBACKS: internals.Table = {
    aten.linalg_det.default: _determinant,
    aten.linalg_slogdet.default: _log_determinant,
}
"""For the ops that some back ends have."""
