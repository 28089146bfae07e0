"""The rewrites of `aten` ops that linalg needs. A rule defined above the table is in it."""

import sys

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.linalg import refusals
from torch_mlir_static.backends.rules import (
    convolutions,
    functions,
    indexing,
    integers,
    interpolation,
    pads,
    pools,
    promotion,
    reductions,
    views,
)
from torch_mlir_static.rewrite import Node, Rules, rule, rules_in
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.tensor import Tensor, where

_RESIZES = ("nearest", "bilinear", "upsample_nearest2d")


@rule("bitwise_left_shift.Tensor bitwise_right_shift.Tensor", dynamic=True)
def shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """x << n -> where(0 <= n < bits, x << n, 0), as LLVM leaves other amounts undefined"""
    bits = int(x.dtype.lstrip("sui"))
    is_defined = (amount >= 0) & (amount < bits)
    shifted = final(node.again(x, where(is_defined, amount, bits - 1)))
    return shifted if "right" in node.name else where(is_defined, shifted, 0)


RULES = Rules(
    *rules.WRONGLY_CONVERTED,
    *rules.SIGN_BITS,
    convolutions.untranspose,
    functions.extreme,
    functions.gelu,
    functions.is_finite,
    functions.reciprocal,
    indexing.index.given(masks_only=True),
    integers.negate,
    integers.power,
    interpolation.dynamic_bilinear,
    interpolation.interpolate.given(native=_RESIZES),
    interpolation.upsample.given(native=_RESIZES),
    pads.constant_pad,
    pads.named_pad.given(has_2d=True),
    pools.avg_pool,
    pools.max_pool,
    promotion.clamp.given(always=True),
    reductions.nan_first,
    views.dynamic_view,
    *rules_in(refusals, sys.modules[__name__]),
)
