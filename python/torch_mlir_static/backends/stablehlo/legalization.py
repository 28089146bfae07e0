"""The rewrites of `aten` ops that StableHLO needs. A rule defined above the table is in it."""

import sys

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.rules import (
    convolutions,
    empties,
    indexing,
    interpolation,
    noise,
    pools,
    reductions,
    views,
)
from torch_mlir_static.rewrite import Node, Rules, rule, rules_in
from torch_mlir_static.rewrite.tensor import Tensor


@rule("bitwise_left_shift.Tensor bitwise_right_shift.Tensor")
def shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """x << n -> expand(x) << expand(n), as torch-mlir crashes unless x has the result's shape"""
    if x.shape == node.result.shape:
        node.decline("its first operand needs no broadcast")
    return node.again(x.expand(node.result.shape), amount)


@rule("linalg_vector_norm")
def norm_of_one(node: Node, x: Tensor, order: float, *_: object) -> Tensor:
    """vector_norm(x: []) -> abs(x), as torch-mlir needs a dim"""
    if x.rank:
        node.decline("its operand has a dim")
    return (abs(x) if order else ~x.eq(0)).to(node.result.dtype)


RULES = Rules(
    *rules.WHOLE_TENSORS_ONLY,
    convolutions.untranspose.given(pads_output=False),
    empties.uninitialized,
    indexing.plain_embedding,
    indexing.select_one,
    interpolation.interpolate,
    interpolation.upsample,
    noise.uniform.given(reseeds=True),
    pools.avg_pool,
    pools.max_pool,
    reductions.long_running_sum,
    reductions.nan_first,
    reductions.wide_indices,
    views.unfold,
    *rules_in(sys.modules[__name__]),
)
