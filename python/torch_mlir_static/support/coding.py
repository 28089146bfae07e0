"""How signed 8-bit codes stand for real numbers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from torch_mlir_static.support.arrays import Array

UNSIGNED_OFFSET = 128
"""A uint8 code, and its zero point, are this much lower as int8."""


@dataclass(frozen=True)
class Coding:
    """A code between `low` and `high` stands for `(code - zero_point) * scale`."""

    scale: float
    zero_point: int
    low: int = -128
    high: int = 127
    divides: bool = field(default=False, compare=False)
    """ONNX divides by the scale and PyTorch multiplies by its inverse: they round apart."""

    @staticmethod
    def of_integers(dtype: np.dtype[Any]) -> Coding:
        """The one whose numbers are the values of int8 or uint8."""
        return Coding(1.0, -UNSIGNED_OFFSET * (dtype.kind == "u"))

    def encode(self, values: ArrayLike) -> Array:
        with np.errstate(over="ignore"):
            reals = np.asarray(values, np.float32)
            scale, inverse = np.float32(self.scale), np.float32(1 / self.scale)
            steps = np.nan_to_num(np.rint(reals / scale if self.divides else reals * inverse))
        return np.asarray(np.clip(steps + self.zero_point, self.low, self.high), np.int8)

    def decode(self, codes: Array) -> Array:
        return np.asarray((codes.astype(np.float32) - self.zero_point) * np.float32(self.scale))
