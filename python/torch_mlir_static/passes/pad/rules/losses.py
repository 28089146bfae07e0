"""Losses over classes. A target in the padding counts as ignored."""

import math
from typing import Any

from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.rules.indexing import checked
from torch_mlir_static.passes.pad.scope import on_axis
from torch_mlir_static.passes.pad.values import Op, Padded
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import Tensor, where

_NONE, _MEAN = range(2)


def _class_axis(x: Padded) -> int:
    return min(1, x.rank - 1)


def _picked(
    x: Padded, target: Padded, weights: Padded | None, ignored: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The loss of each target, whether it counts, and the weight of all that do."""
    axis = _class_axis(x)
    target = target.assuming(x.resized(axis))
    counts = target.like(~target.tensor.eq(ignored)).filled(False)
    counted = target.like(where(counts, target.tensor, 0))
    classes = checked(counted, x.shape[axis], wraps=False).tensor
    places = classes.unsqueeze(axis).to("si64")
    picked = x.tensor.emit("gather", x.tensor, axis, places, False, shape=places.shape)
    shares = counts.to(x.dtype)
    if weights is not None:
        shares *= take(weights.tensor, 0, classes)
    return -picked.reshape(*counts.shape) * shares, counts, shares.flatten().sum(0)


def _reduced(x: Padded, losses: Tensor, total: Tensor, reduction: int) -> Padded:
    each = x.like(losses, x.resized(_class_axis(x)))
    if reduction == _NONE:
        return each
    loss = each.filled(0).flatten().sum(0)
    return x.like(loss / total if reduction == _MEAN else loss, ())


@rule("nll_loss_forward nll_loss2d_forward")
def likelihood(
    node: Op, x: Padded, target: Padded, weights: Padded | None, reduction: int, ignored: int
) -> list[Padded]:
    """nll_loss(x: [n, c], t) -> -gather(x, t), summed over the true targets that count"""
    losses, counts, total = _picked(x, target, weights, ignored)
    reported = total.constant(0) if reduction == _NONE and x.rank > 1 else total
    return [_reduced(x, where(counts, losses, 0), total, reduction), x.like(reported, ())]


@rule("cross_entropy_loss")
def cross_entropy(
    node: Op, x: Padded, target: Padded, weights: Padded | None, *options: Any
) -> Padded:
    """cross_entropy(x, t) -> nll_loss(log_softmax(x with -inf in its padding), t)"""
    scope, axis, (reduction, ignored, smoothing) = x.scope, _class_axis(x), options
    logs = x.tensor.emit("_log_softmax", x.filled(-math.inf, [axis]), axis, False)
    weighted = -logs if weights is None else -logs * on_axis(weights.tensor, axis, x.rank)
    spread = logs.constant(smoothing) / scope.tensor(x.shape[axis], x.dtype)
    if target.tensor.is_float:
        shares = target.assuming(x.shape).tensor * (1 - smoothing) + spread
        losses = x.like(weighted * shares).filled(0, [axis]).sum(axis)
        return _reduced(x, losses, scope.tensor(sizes.product(x.resized(axis)), x.dtype), reduction)
    losses, counts, total = _picked(x.like(logs), target, weights, ignored)
    if smoothing:
        losses = losses * (1 - smoothing) + x.like(weighted).filled(0, [axis]).sum(axis) * spread
    return _reduced(x, where(counts, losses, 0), total, reduction)
