"""What the special functions are made of: a polynomial that is fitted to eager's own values."""

from collections.abc import Callable
from functools import cache, reduce, wraps
from typing import Any

import numpy as np
import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

Function = Callable[[Tensor], Tensor]

_DEGREE = 48
_NEGLIGIBLE = {torch.float32: 3e-8, torch.float64: 3e-15}
"""As a share of the largest coefficient."""


def in_floats(formula: Callable[..., Tensor]) -> Callable[..., Any]:
    """Makes a rule of a formula, which then sees only tensors, all of float32 or of float64."""

    @wraps(formula)
    def rule(*operands: Any) -> Any:
        dtype = torch.result_type(operands[0], operands[-1])
        if dtype.is_complex:
            return NotImplemented
        dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
        wide = torch.promote_types(dtype, torch.float32)
        tensors = (
            x.to(wide) if isinstance(x, Tensor) else torch.full((), x, dtype=wide) for x in operands
        )
        return formula(*tensors).to(dtype)

    return rule


def fitted(low: float, high: float) -> Callable[[Function], Function]:
    """Stands in for a function that is smooth from `low` to `high`, and that only eager has.

    It is a Chebyshev series with as many terms as the dtype needs. Outside, it is constant.
    """

    def make(exact: Function) -> Function:
        @cache
        def coefficients(dtype: torch.dtype) -> list[float]:
            with internals.untraced():
                series = np.polynomial.Chebyshev.interpolate(
                    lambda nodes: exact(torch.from_numpy(nodes)).numpy(), _DEGREE, (low, high)
                )
            kept = series.trim(np.abs(series.coef).max() * _NEGLIGIBLE[dtype])
            return [float(number) for number in kept.coef]

        def evaluate(x: Tensor) -> Tensor:
            first, *rest = coefficients(x.dtype)
            twice = ((x - (low + high) / 2) * (4 / (high - low))).clamp(-2, 2)

            def step(sums: Any, coefficient: float) -> Any:  # Clenshaw's recurrence.
                return twice * sums[0] - sums[1] + coefficient, sums[0]

            last, before = reduce(step, rest[-2::-1], (rest[-1], 0.0))
            value: Tensor = twice * last * 0.5 - before + first
            return value

        return evaluate

    return make
