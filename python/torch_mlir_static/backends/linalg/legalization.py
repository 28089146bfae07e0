"""The rewrites of `aten` ops that linalg needs. A rule defined above the table is in it."""

import sys

from torch_mlir_static.backends import rules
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
from torch_mlir_static.rewrite import Rules, rules_in

_RESIZES = ("nearest", "bilinear", "upsample_nearest2d")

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
    *rules_in(sys.modules[__name__]),
)
