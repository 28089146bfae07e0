"""The rewrites of `aten` ops that linalg needs. A rule defined above the table is in it."""

import math
import sys
from typing import Any

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.linalg import floats, refusals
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
    scalars,
    views,
)
from torch_mlir_static.rewrite import Node, Rules, Stage, rule, rules_in
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

_RESIZES = ("nearest", "bilinear", "upsample_nearest2d")


@rule("bitwise_left_shift.Tensor bitwise_right_shift.Tensor", dynamic=True)
def shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """x << n -> where(0 <= n < bits, x << n, 0), as LLVM leaves other amounts undefined"""
    bits = int(x.dtype.lstrip("sui"))
    is_defined = (amount >= 0) & (amount < bits)
    shifted = final(node.again(x, where(is_defined, amount, bits - 1)))
    return shifted if "right" in node.name else where(is_defined, shifted, 0)


@rule("index.Tensor_hacked_twin", stage=Stage.REST, dynamic=True)
def one_dynamic_index(node: Node, x: Tensor, indices: list[Tensor]) -> Tensor:
    """x[i, j] -> flatten(x, 0, 1)[i * size + j], as only one index may have a dynamic dim"""
    if sum(DYNAMIC in index.shape for index in indices) < 2:
        node.decline("the back end has it")
    flat = x.constant(0, "si64")
    for dim, index in enumerate(index.to("si64") for index in indices):
        size = x.builder.op("aten.size.int", "!torch.int", x.value, dim)
        wrapped = where(index < 0, index.emit("add.Scalar", index, size, 1), index)
        flat = flat.emit("mul.Scalar", flat, size) + wrapped
    sizes, rest = x.shape[: len(indices)], x.shape[len(indices) :]
    shape = DYNAMIC if DYNAMIC in sizes else math.prod(sizes), *rest
    return node.again(x.emit("flatten.using_ints", x, 0, len(indices) - 1, shape=shape), [flat])


@rule("scatter.src scatter_add scatter_reduce.two", dynamic=True)
def plain_scatter(node: Node, x: Tensor, dim: int, index: Tensor, *rest: Any) -> Tensor:
    """scatter(x, -1, i32) -> scatter(x, rank - 1, i64), as a negative dim crashes torch-mlir"""
    if not x.rank or (dim >= 0 and index.dtype == "si64"):
        node.decline("the back end has it")
    return node.again(x, dim % x.rank, index.to("si64"), *rest)


@rule("scatter.reduce", dynamic=True)
def old_scatter(node: Node, x: Tensor, dim: int, index: Tensor, source: Tensor, how: str) -> Tensor:
    """scatter(x, reduce="add") -> scatter_reduce(x, "sum"), and likewise for products"""
    kind = "sum" if how == "add" else "prod"
    return x.emit("scatter_reduce.two", x, dim, index, source, kind, True)


RULES = Rules(
    *rules.WRONGLY_CONVERTED,
    convolutions.untranspose.otherwise(convolutions.by_planes),
    floats.sign_bit,
    functions.copy_sign,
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
    scalars.pad_with,
    views.dynamic_view,
    *rules_in(refusals, sys.modules[__name__]),
)
