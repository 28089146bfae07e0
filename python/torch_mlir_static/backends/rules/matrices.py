"""Determinants and norms."""

from typing import Any

import numpy as np

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import Number, Tensor, where

MAX_ROWS = 64
"""Elimination is unrolled, one step a column."""


def determinant(x: Tensor) -> Tensor | None:
    """Gaussian elimination with pivoting. torch-mlir's has none, and aborts on a zero pivot."""
    size = x.shape[-1]
    if not 0 < size <= MAX_ROWS:
        return None
    total = x.constant(1)
    for rows in range(size, 1, -1):
        # The first row changes places with the one that has the largest first element.
        best = abs(x.slice(-1, 0, 1)).max(-2)[1].unsqueeze(-1)
        is_best = best.eq(best.constant(np.arange(rows)[:, None]))
        pivot_row = where(is_best, x, 0).sum(-2).unsqueeze(-2)
        rest = where(is_best, x.slice(-2, 0, 1), x).slice(-2, 1, rows)
        pivot = pivot_row.slice(-1, 0, 1)
        total = total * where(best.eq(0), pivot, -pivot)
        factors = rest.slice(-1, 0, 1) / where(~pivot.eq(0), pivot, 1)
        x = rest.slice(-1, 1, rows) - factors * pivot_row.slice(-1, 1, rows)
    return (total * x).reshape(*x.shape[:-2])


@rule("linalg_det")
def det(node: Node, x: Tensor) -> Tensor:
    """det(x) -> Gaussian elimination with pivoting, unrolled"""
    return determinant(x) or node.decline(f"it needs matrices of 1 to {MAX_ROWS} rows")


@rule("norm.Scalar")
def norm(node: Node, x: Tensor, order: Number) -> Tensor:
    """norm(x, p) -> vector_norm(x, p)"""
    return node.result.emit("linalg_vector_norm", x, order, None, False, None)


@rule("linalg_norm")
def elementwise_norm(
    node: Node, x: Tensor, order: Number | None, dims: list[int] | None, *options: Any
) -> Tensor:
    """linalg_norm(x, p) -> vector_norm(x, p), unless it is a norm of matrices"""
    if order is not None and len(dims or x.shape) != 1:
        node.decline("it is a norm of matrices")
    return node.result.emit("linalg_vector_norm", x, 2 if order is None else order, dims, *options)
