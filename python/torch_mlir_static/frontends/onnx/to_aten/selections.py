"""Operators whose result has a size that depends on data, in forms that padding has rules for."""

from dataclasses import replace

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import (
    clamp,
    positions,
    repeat,
    select,
    size_of,
    unary,
    zeros,
)
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, cat, where

_GONE = float(np.finfo(np.float32).min)
"""The score of a box that is out of the running. Not every back end's maximum gives -inf."""


@rule("Unique", "onnx", dynamic=True)
def unique(node: Node, x: Tensor) -> list[Tensor]:
    """Unique -> unique_dim, and a sort for the first place of each"""
    if "axis" not in node.attributes:
        x = x.reshape(DYNAMIC if DYNAMIC in x.shape else x.numel)
    dim = node.attributes.get("axis", 0) % x.rank
    types = [(x.resized(dim, DYNAMIC), x.dtype), ([x.shape[dim]], "si64"), ([DYNAMIC], "si64")]
    values, inverse, counts = x.emit_many("unique_dim", (x, dim, True, True, True), types)
    firsts = _take(_order(inverse), 0, unary("cumsum", counts, 0, None) - counts)
    if node.attributes.get("sorted", 1):
        return [values, firsts, inverse, counts]
    order = _order(firsts)
    firsts, inverse = _take(firsts, 0, order), _take(_order(order), 0, inverse)
    return [_take(values, dim, order), firsts, inverse, _take(counts, 0, order)]


def _order(x: Tensor) -> Tensor:
    return x.emit_many("sort", (x, 0, False), [(x.shape, x.dtype), (x.shape, "si64")])[1]


def _take(x: Tensor, dim: int, places: Tensor) -> Tensor:
    return x.emit("index_select", x, dim, places, shape=x.resized(dim, *places.shape))


@rule("NonMaxSuppression", "onnx", dynamic=True)
def suppress(node: Node, boxes: Tensor, scores: Tensor, *given: Tensor | None) -> Tensor:
    """NonMaxSuppression -> a loop that keeps the best box left of every class at once; nonzero"""
    most, overlap, threshold = (*given, None, None, None)[:3]
    if DYNAMIC in scores.shape[:2]:
        needs_static_shapes(node)
    steps = _steps(most, scores)
    if steps == 0 or 0 in scores.shape:
        return scores.constant(np.empty((0, 3)), "si64")
    planes, places = (
        _planes(boxes, node.attributes.get("center_point_box", 0)),
        positions(scores, 2),
    )
    limit = overlap.reshape() if overlap else 0.0
    counts = scores > threshold.reshape() if threshold else ~scores.is_nan()

    def keep_best(step: ir.Value, state: list[Tensor]) -> list[Tensor]:
        left, kept = state
        score, best = left.max(2)
        kept = kept.emit("select_scatter", kept, where(score > _GONE, best + 1, 0), 2, step)
        chosen = [best.emit("gather", x, 1, best, False, dtype=x.dtype) for x in planes]
        others = [replace(x, builder=left.builder).unsqueeze(1) for x in planes]
        is_close = _overlap([x.unsqueeze(2) for x in chosen], others, limit)
        return [where(~(is_close | best.unsqueeze(2).eq(places)), left, _GONE), kept]

    left = where(counts, clamp(scores, _GONE / 2, None), _GONE)
    _, kept = repeat(steps, [left, zeros(places, *scores.shape[:2], steps)], keep_best)
    found = kept.emit("nonzero", kept, shape=(DYNAMIC, 3))
    boxes = kept.emit(
        "index.Tensor", kept, [select(found, 1, n) for n in range(3)], shape=[DYNAMIC]
    )
    return cat([found.slice(1, 0, 2), boxes.unsqueeze(1) - 1], 1)


def _steps(most: Tensor | None, scores: Tensor) -> int | ir.Value:
    """How many boxes a class can keep."""
    size, op = size_of(scores, 2), scores.builder.op
    literal = np.zeros((), int) if most is None else most.literal()
    if literal is None:
        assert most
        limit = op("prim.max.int", "!torch.int", op("aten.item", "!torch.int", most.value), 0)
    elif (limit := max(literal.item(), 0)) == 0 or isinstance(size, int):
        return limit and min(limit, size)
    return op("prim.min.int", "!torch.int", limit, size)


def _planes(boxes: Tensor, by_centre: bool) -> list[Tensor]:
    """The low ends of the boxes along both axes, their high ends, and their areas."""
    first, second = boxes.slice(2, 0, 2), boxes.slice(2, 2, 4)
    if by_centre:
        ends = first - second * 0.5, first + second * 0.5
    else:
        ends = first.binary("minimum", second), first.binary("maximum", second)
    top, left, bottom, right = (select(end, 2, axis) for end in ends for axis in (0, 1))
    return [top, left, bottom, right, (bottom - top) * (right - left)]


def _overlap(a: list[Tensor], b: list[Tensor], limit: Tensor | float) -> Tensor:
    """Whether the intersection over the union passes `limit`. A division may be inexact."""
    height, width = (
        clamp(a[n + 2].binary("minimum", b[n + 2]) - a[n].binary("maximum", b[n]), 0.0, None)
        for n in (0, 1)
    )
    shared = height * width
    return (shared > 0) & (shared > (a[4] + b[4] - shared) * limit)
