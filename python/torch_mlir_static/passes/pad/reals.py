"""Arithmetic on floats that are computed at run time, as exactly as Python would do it."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.scope import Scope
from torch_mlir_static.passes.pad.sizes import Dim, Grid, Size
from torch_mlir_static.passes.pad.values import Real, Scalar, as_tensor
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, Tensor

OPERATORS: dict[str, tuple[Callable[..., Any], Callable[..., Tensor]]] = {
    **{
        name: (getattr(operator, name),) * 2
        for name in ("add", "sub", "mul", "neg", "abs", "lt", "le", "gt", "ge")
    },
    "div": (np.divide, operator.truediv),
    "eq": (operator.eq, Tensor.eq),
    "ne": (operator.ne, lambda a, b: ~a.eq(b)),
    "pow": (np.power, lambda a, b: a.binary("pow.Tensor_Tensor", b)),
    "Bool": (lambda a: a != 0, lambda a: ~a.eq(0)),
    "Float": (lambda a: a,) * 2,
    "Int": (np.trunc, lambda a: a),
    **{
        name: (getattr(np, name), partial(Tensor.unary, name=name))
        for name in ("sqrt", "log", "ceil", "floor", "round")
    },
    "minimum": (np.minimum, lambda a, b: a.binary("minimum", b)),
    "maximum": (np.maximum, lambda a, b: a.binary("maximum", b)),
}
"""On arrays of 64 bits, and on tensors."""


def real(scope: Scope, name: str, *operands: Scalar) -> Real:
    """The float that the operator `name` gives."""
    on_arrays, on_tensors = OPERATORS[name]
    is_wide = any(isinstance(item, Real) and item.tensor.dtype == "f64" for item in operands)
    tensor = on_tensors(*(as_tensor(scope, item, "f64" if is_wide else "f32") for item in operands))
    if any(isinstance(item, Real) and item.exact is None for item in operands):
        return Real(tensor)
    over = frozenset().union(*(x.symbols for x in operands if isinstance(x, Real | Size)))
    return Real(tensor, lambda known: on_arrays(*(_exact(x, known) for x in operands)), over)


def _exact(number: Scalar, known: Grid) -> Any:
    if isinstance(number, Real):
        assert number.exact
        return number.exact(known)
    return np.float64(1) * (sizes.evaluate(number, known) if isinstance(number, Size) else number)


def _all_values(number: Real) -> Any:
    """The exact value for each value of the one symbol that `number` depends on, or None."""
    known = sizes.grid(number.symbols) if number.exact and len(number.symbols) <= 1 else None
    with np.errstate(all="ignore"):
        return None if known is None else np.nan_to_num(_exact(number, known), posinf=0, neginf=0)


def whole(scope: Scope, number: Real) -> Dim:
    """`int(number)`. 32 bits may round across an integer where Python does not: so, a table."""
    if (values := _all_values(number)) is not None:
        values = values.astype(np.int64)
        atom = next(iter(number.symbols), None)
        return int(values) if atom is None else sizes.tabulated(atom, values)
    tensor = scope.here(number.tensor)
    if tensor.dtype == BOOL:
        return scope.truth(tensor)
    tensor = tensor.to("si64")
    return scope.counted(tensor, *scope.ranges.of(tensor.value))


def precise(scope: Scope, number: Real, dtype: str = "f32") -> Tensor:
    """`number`, rounded once if a table can give it. Not every back end divides exactly."""
    if (values := _all_values(number)) is None:
        return as_tensor(scope, number, dtype)
    table = scope.constant(values, dtype)
    for atom in number.symbols:
        table = take(table, 0, scope.tensor(sizes.offset(atom)))
    return table
