"""A quantized constant, as TOSA's convolutions take it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends import names
from torch_mlir_static.backends.tosa.quantized.integers import compact
from torch_mlir_static.backends.tosa.quantized.reals import Constant, Real
from torch_mlir_static.backends.tosa.values import Value
from torch_mlir_static.rewrite import DeclinedError
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import UNSIGNED_OFFSET


@dataclass(frozen=True, eq=False)
class Weight:
    """`(codes - zero) * scale`, with the source's own codes as int8."""

    codes: Array
    scale: Array
    zero: Array
    name: str | None

    @staticmethod
    def of(x: Real) -> Weight:
        if not isinstance(x, Constant):
            raise DeclinedError("its weight is not constant")
        if x.scale is None or x.data.dtype.name not in ("int8", "uint8"):
            raise DeclinedError("its weight is not quantized to 8 bits")
        codes, zero = x.data, compact(x.zero)
        if codes.dtype == np.uint8:
            codes, zero = (codes ^ UNSIGNED_OFFSET).view(np.int8), zero - UNSIGNED_OFFSET
        if not -128 <= zero.min() <= zero.max() <= 127:
            raise DeclinedError("the zero point of its weight does not fit in 8 bits")
        return Weight(codes, compact(x.scale), np.asarray(zero), x.name)

    def emit(self, like: Value, codes: Array) -> Value:
        """A constant that holds `codes`, which are some of this weight's, and has its name."""
        value = like.constant(codes, "i8", codes.shape)
        if self.name is not None:
            value.value.owner.attributes[names.NAME] = ir.StringAttr.get(
                self.name, value.value.context
            )
        return value
