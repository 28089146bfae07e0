"""Attention and cross entropy, of whose options torch-mlir refuses or ignores some."""

import math
from typing import Any

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, broadcast, where

_EACH, _MEAN = 0, 1
"""How a loss is reduced."""


@rule("scaled_dot_product_attention")
def attention(
    node: Node, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *options: Any
) -> Tensor:
    """attention(q, k, v, mask) -> softmax(q @ k.T * scale + mask) @ v; a row all masked gives 0"""
    dropout, is_causal, scale, shares_heads = options
    if dropout:
        node.refuse("it has dropout")
    query, key, value = (x.to_working_float() for x in (query, key, value))
    if shares_heads:
        key, value = (_for_each_head(x, query.shape[-3]) for x in (key, value))
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    scores = _product(query * scale, key.movedim(-1, -2))
    if is_causal:
        rows, columns = (scores.iota(size) for size in scores.shape[-2:])
        scores = where(columns <= rows.unsqueeze(1), scores, -math.inf)
    if mask is not None:
        is_bool = mask.dtype == BOOL
        scores = where(mask, scores, -math.inf) if is_bool else scores + mask.to(scores.dtype)
    peak = scores.emit("amax", scores, [-1], True, shape=scores.resized(-1, 1))
    weights = (scores - where(peak > -math.inf, peak, 0)).unary("exp")
    total = weights.sum(-1).unsqueeze(-1)
    return (_product(weights, value) / where(~total.eq(0), total, 1)).to(node.result.dtype)


def _for_each_head(x: Tensor, heads: int) -> Tensor:
    groups = x.shape[-3]
    copies = x.unsqueeze(-3).expand(x.resized(-3, groups, heads // groups))
    return copies.reshape(*x.resized(-3, heads))


def _product(a: Tensor, b: Tensor) -> Tensor:
    shape = (*broadcast(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    return a.emit("matmul", a, b, shape=shape)


@rule("cross_entropy_loss", keep=True)
def cross_entropy(
    node: Node, x: Tensor, target: Tensor, weight: Tensor | None, *options: Any
) -> Tensor:
    """cross_entropy(x, t) -> -sum(log_softmax(x) * each class's share of t * weight)"""
    reduction, ignored, smoothing = options
    dim = min(1, x.rank - 1)
    classes = x.shape[dim]
    losses = -x.emit("_log_softmax", x, dim, False)
    weights = x.full((classes,), 1) if weight is None else weight
    weights = weights.reshape(classes, *[1] * (x.rank - 1 - dim))
    each: Tensor
    count: Tensor
    if target.is_float:
        each = (losses * weights * (target * (1 - smoothing) + smoothing / classes)).sum(dim)
        count = x.constant(each.numel)
    else:
        is_counted = ~target.eq(ignored)
        numbers = x.iota(classes).reshape(*weights.shape).to(target.dtype)
        is_target = target.unsqueeze(dim).eq(numbers)
        each = where(is_target, losses * weights, 0).sum(dim)
        if smoothing:
            each = each * (1 - smoothing) + (losses * weights).sum(dim) * (smoothing / classes)
        each = where(is_counted, each, 0)
        count = where(is_target & is_counted.unsqueeze(dim), weights, 0).flatten().sum(0)
    if reduction == _EACH:
        return each
    return each.flatten().sum(0) / count if reduction == _MEAN else each.flatten().sum(0)
