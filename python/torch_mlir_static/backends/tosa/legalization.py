"""The rewrites of `aten` ops that TOSA needs. A rule defined above the tables is in them."""

import sys

from torch_mlir import ir

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.rules import (
    convolutions,
    division,
    elementary,
    functions,
    indexing,
    integers,
    interpolation,
    noise,
    pads,
    pools,
    ranges,
    reductions,
    sorting,
    views,
)
from torch_mlir_static.backends.tosa import windows
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, Rules, rule, rules_in
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.tensor import Operand, Tensor


@rule("mul.Tensor mul.Scalar")
def times_zero(node: Node, x: Tensor, y: Operand) -> Tensor:
    """x * 0.0 -> (x - x) * x, since MLIR folds the product to 0 even for infinity and NaN"""
    x, y = (y, x) if isinstance(y, Tensor) and x.splat() == 0 else (x, y)
    if not x.is_float or (y.splat() if isinstance(y, Tensor) else y) != 0:
        node.decline("it is no float times a constant zero")
    return ((x - x) * x).expand(node.result.shape)


@rule("max.dim")
def integer_places(node: Node, x: Tensor, dim: int, keep: bool) -> list[Tensor]:
    """max.dim(x: si32)[1] -> the first place that equals the maximum, which is not found in f32"""
    if x.dtype not in ("si32", "si64") or not x.rank or not node.results[1].is_used:
        node.decline("f32 holds its operand, or its places are not used")
    kept, (values, places) = x.resized(dim, 1), node.results
    largest = final(x.emit_many("max.dim", (x, dim, True), [(kept, x.dtype), (kept, "si64")])[0])
    types = [(values.shape, "f32"), (places.shape, places.dtype)]
    _, first = x.emit_many("max.dim", (x.eq(largest).to("f32"), dim, keep), types)
    return [largest.reshape(*values.shape), first]


def refuse_empty_outputs(module: ir.Module) -> None:
    for function in ops.functions(module):
        for position, value in enumerate(ops.terminator(function).operands):
            if (type := TensorType.of(value)) and 0 in (type.shape or ()):
                origin, what = Origin.of(value.location), f"output {position}"
                if origin.op and ops.producer(value):
                    what = f"{origin.op} at {origin} gives {what}, and its result"
                raise LoweringError(f"{what} has no elements, which TOSA cannot express")


_ANY_LEVEL = (
    *rules.WHOLE_TENSORS_ONLY,
    *rules.SIGN_BITS,
    division.exact_quotient,
    elementary.angle,
    elementary.exp_less_one,
    elementary.hyperbolic,
    elementary.inverse_hyperbolic,
    elementary.inverse_sine,
    elementary.log_of_successor,
    functions.is_finite,
    functions.relu,
    indexing.gather,
    indexing.select_rows,
    integers.add_int64,
    integers.as_signed,
    integers.cast,
    integers.negate,
    integers.widen.on("eq.Tensor ne.Tensor"),
    interpolation.interpolate,
    interpolation.upsample.given(native=["upsample_bilinear2d"], fits=windows.resize_fits),
    noise.uniform,
    pads.constant_pad.otherwise(pads.precise_fill),
    ranges.long_range,
    reductions.any_over_dims.on("any.dims"),
    reductions.integer_min,
    sorting.sort_by_comparisons,
    views.slice_bounds,
    views.unfold,
    *rules_in(sys.modules[__name__]),
)

_GROUPS = convolutions.by_planes.otherwise(convolutions.halve_groups)
_LIMIT = windows.MAX_WINDOW

UNVERSIONED = Rules(
    *_ANY_LEVEL,
    convolutions.untranspose.given(dilates=False).otherwise(_GROUPS),
    integers.power,
    pools.avg_pool.given(max_rank=2),
    pools.max_pool.given(dilates=False),
)

LEVEL_8K = Rules(
    *_ANY_LEVEL,
    convolutions.untranspose.given(dilates=False, max_extent=_LIMIT)
    .otherwise(_GROUPS)
    .otherwise(windows.split_window),
    integers.power.given(widest="si32"),
    pools.avg_pool.given(max_rank=2, max_extent=_LIMIT),
    pools.max_pool.given(dilates=False, max_extent=_LIMIT),
    windows.in_float32,
)
