"""Inverses, solutions and factors of small matrices, with one step for each row."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

aten: Any = internals.aten

_MAX_ROWS = 128
_MAX_HALVINGS = 32


def for_small(rule: Callable[..., Any]) -> Callable[..., Any]:
    """Limits a rule to a first operand that holds real matrices of a small static size."""

    @functools.wraps(rule)
    def limited(matrix: Tensor, *args: Any, **options: Any) -> Any:
        is_small = all(isinstance(n, int) and 0 < n <= _MAX_ROWS for n in matrix.shape[-2:])
        is_real = matrix.is_floating_point()
        return rule(matrix, *args, **options) if is_small and is_real else NotImplemented

    return limited


def no_failure(matrix: Tensor) -> Tensor:
    return matrix.new_zeros(matrix.shape[:-2], dtype=torch.int32)


def first_failure(info: Tensor, fails: Tensor, step: int) -> Tensor:
    """As LAPACK tells it: the number of the first step that failed, or 0."""
    return torch.where((info == 0) & fails, step + 1, info)


def _eliminate(matrix: Tensor, right: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Gauss-Jordan with partial pivoting.

    It gives `x` in `matrix @ x == right`, the step that failed, and the determinant's factors.
    """
    size = matrix.shape[-1]
    batch = torch.broadcast_shapes(matrix.shape[:-2], right.shape[:-2])  # type: ignore[no-untyped-call]
    rows = torch.cat([matrix.expand(*batch, -1, -1), right.expand(*batch, -1, -1)], -1)
    row, info = torch.arange(size).unsqueeze(1), no_failure(rows)
    factors = []
    for step in range(size):
        sizes = torch.where(row >= step, rows[..., step : step + 1].abs(), -1)
        is_pivot = row == sizes.argmax(-2, keepdim=True)
        pivot = torch.where(is_pivot, rows, 0).sum(-2, keepdim=True)
        info = first_failure(info, pivot[..., 0, step] == 0, step)
        factor = pivot[..., 0, step]
        factor = torch.where(is_pivot[..., step, 0], factor, -factor)
        factors.append(torch.where(info == 0, factor, 0))
        rows = torch.where(is_pivot, rows[..., step : step + 1, :], rows)
        pivot = pivot / pivot[..., step : step + 1]
        rows = torch.where(row == step, pivot, rows - rows[..., step : step + 1] * pivot)
    return rows[..., size:], info, factors


@for_small
def _inverse(matrix: Tensor, *, check_errors: bool = False) -> Any:
    return _eliminate(matrix, identity(matrix))[:2]


def identity(like: Tensor) -> Tensor:
    index = torch.arange(like.shape[-1])
    return (index == index.unsqueeze(1)).to(like.dtype)


@for_small
def _determinant(matrix: Tensor) -> Any:
    return functools.reduce(torch.mul, _eliminate(matrix, matrix[..., :1])[2])


@for_small
def _log_determinant(matrix: Tensor) -> Any:
    factors = _eliminate(matrix, matrix[..., :1])[2]
    signs = functools.reduce(torch.mul, map(torch.sign, factors))
    return signs, torch.stack(factors).abs().log().sum(0)


@for_small
def _positive_log_determinant(matrix: Tensor) -> Any:
    sign, logarithm = _log_determinant(matrix)
    return torch.where(sign < 0, torch.nan, logarithm)


@for_small
def _solve_triangular(
    matrix: Tensor, right: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Any:
    """By substitution. Pivoting would lose digits that a triangular matrix keeps."""
    if not left:
        return _solve_triangular(
            matrix.mT, right.mT, upper=not upper, unitriangular=unitriangular
        ).mT
    row = torch.arange(matrix.shape[-1]).unsqueeze(1)
    for step in range(matrix.shape[-1])[:: -1 if upper else 1]:
        column, known = matrix[..., step, None], right[..., step, None, :]
        known = known if unitriangular else known / column[..., step, None, :]
        right = torch.where(row < step if upper else row > step, right - column * known, right)
        right = torch.where(row == step, known, right)
    return right


def _triangular_solve(
    right: Tensor, matrix: Tensor, upper: bool = True, transpose: bool = False, unit: bool = False
) -> Any:
    turned = matrix.mT if transpose else matrix
    found = _solve_triangular(turned, right, upper=upper != transpose, unitriangular=unit)
    if found is NotImplemented:
        return found
    return found, matrix.expand(*found.shape[:-2], -1, -1).clone()


@for_small
def _cholesky_solve(factor: Tensor, right: Tensor, upper: bool = False) -> Any:
    lower = factor.mT if upper else factor
    return _solve_triangular(lower.mT, _solve_triangular(lower, right, upper=False), upper=True)


@for_small
def _solve_unchecked(
    matrix: Tensor, right: Tensor, *, left: bool = True, check_errors: bool = False
) -> Any:
    is_vector = left and (right.dim() == 1 or right.shape == matrix.shape[:-1])
    right = right.unsqueeze(-1) if is_vector else right
    solution, info, _ = _eliminate(*((matrix, right) if left else (matrix.mT, right.mT)))
    if info.shape != matrix.shape[:-2]:  # It has one for each matrix, not for each right side.
        info = _eliminate(matrix, matrix[..., :1])[1]
    return solution.squeeze(-1) if is_vector else solution if left else solution.mT, info


def _checked(rule: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The first result of `rule`, whose second tells whether it failed."""

    def checked(*args: Any, **options: Any) -> Any:
        found = rule(*args, **options)
        if found is NotImplemented:
            return found
        check_errors(found[1], name)
        return found[0]

    return checked


@for_small
def _cholesky(matrix: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    rest, columns = matrix.mT if upper else matrix, []
    row, info = torch.arange(matrix.shape[-1]), no_failure(matrix)
    for step in range(matrix.shape[-1]):
        info = first_failure(info, ~(rest[..., step, step] > 0), step)
        column = torch.where(row >= step, rest[..., step], 0) / rest[..., step, step, None].sqrt()
        rest = rest - column.unsqueeze(-1) * column.unsqueeze(-2)
        columns.append(column)
    return torch.stack(columns, -2 if upper else -1), info


@for_small
def _exponential(matrix: Tensor) -> Any:
    """Taylor's series of the matrix halved until it is small, then squared as often."""
    wide = matrix.to(torch.promote_types(matrix.dtype, torch.float32))
    halvings = wide.abs().sum(-2, keepdim=True).amax(-1, keepdim=True).log2().ceil().clamp(min=0)
    internals.assert_tensor(
        ~(halvings > _MAX_HALVINGS).any(), f"the norm in matrix_exp is at most 2**{_MAX_HALVINGS}"
    )
    small, result = wide * (-halvings).exp2(), identity(wide).expand_as(wide)
    for order in range(18 if wide.dtype is torch.float64 else 10, 0, -1):
        result = identity(wide) + small @ result * (1 / order)
    for step in range(_MAX_HALVINGS):
        result = torch.where(halvings > step, result @ result, result)
    return result.to(matrix.dtype)


def check_errors(info: Tensor, api_name: str, *, is_matrix: bool = False) -> None:
    need = "positive-definite" if "cholesky" in api_name else "not singular"
    internals.assert_tensor((info == 0).all(), f"the matrix of {api_name} is {need}")


RULES: internals.Table = {
    aten.linalg_inv_ex.default: _inverse,
    aten.linalg_solve.default: _checked(_solve_unchecked, "linalg.solve"),
    aten.linalg_solve_ex.default: _solve_unchecked,
    aten.triangular_solve.default: _triangular_solve,
    aten.linalg_matrix_exp.default: _exponential,
    aten.cholesky.default: _checked(lambda x, upper=False: _cholesky(x, upper=upper), "cholesky"),
    aten.linalg_cholesky_ex.default: _cholesky,
    aten.linalg_solve_triangular.default: _solve_triangular,
    aten.cholesky_solve.default: lambda right, x, upper=False: _cholesky_solve(x, right, upper),
    aten.cholesky_inverse.default: lambda x, upper=False: _cholesky_solve(x, identity(x), upper),
    internals.CHECK_FACTORIZATION: check_errors,
}

FALLBACKS: internals.Table = {
    aten.linalg_det.default: _determinant,
    aten.linalg_slogdet.default: _log_determinant,
    aten.logdet.default: _positive_log_determinant,
}
"""For the ops that some back ends have."""
