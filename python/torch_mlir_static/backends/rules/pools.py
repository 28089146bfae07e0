"""Pooling in one to three dims, as gathers of windows where the back end's own pool will not do."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules.windows import Windows, largest, totals
from torch_mlir_static.rewrite import Node, forms, rule
from torch_mlir_static.rewrite.selection import positions
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

Sizes = list[int]


def _ranks(*patterns: str) -> str:
    return forms("1 2 3", *patterns)


def _rank(node: Node) -> int:
    return int(node.name.partition("pool")[2][0])


def _spread(values: Sequence[int], rank: int) -> Sizes:
    return list(values) * rank if len(values) == 1 else list(values)


def _sliding(node: Node, x: Tensor, *options: Sizes) -> dict[int, Windows]:
    """The windows by dim, given the kernel, stride, padding and dilation."""
    rank = _rank(node)
    columns = zip(range(-rank, 0), *(_spread(option, rank) for option in options), strict=True)
    return {
        dim: Windows.sliding(x.shape[dim], node.result.shape[dim], *geometry)
        for dim, *geometry in columns
    }


def _adaptive(node: Node, x: Tensor) -> dict[int, Windows]:
    found = {}
    for dim in range(-_rank(node), 0):
        size, count = x.shape[dim], node.result.shape[dim]
        outputs = np.arange(count)[:, None]
        starts, stops = outputs * size // count, -(-(outputs + 1) * size // count)
        found[dim] = Windows(starts, stops, int((stops - starts).max()))
    return found


def _wants_indices(node: Node) -> bool:
    return len(node.results) == 2 and node.results[1].is_used


def _largest(node: Node, x: Tensor, windows: dict[int, Windows]) -> list[Tensor]:
    if not _wants_indices(node):
        return [*largest(x, windows, None), *node.results[1:]]
    strides = {dim: math.prod(x.shape[dim:][1:]) for dim in windows}
    places = positions(x, strides)
    values, best = largest(x, windows, places)
    if x.is_float:  # PyTorch gives the first of equal numbers, but the last NaN.
        (last_nan,) = largest(where(x.is_nan(), places.expand(x.shape), -1), windows, None)
        best = where(last_nan < 0, best, last_nan.to(best.dtype))
    return [values, best]


def _has_static_image(node: Node, x: Tensor) -> bool:
    """Whether at most the batch is dynamic."""
    return DYNAMIC not in x.shape[1:] + node.result.shape[1:]


def _overhangs(node: Node, x: Tensor, *options: Sizes) -> Sizes:
    """How far the last window reaches beyond the end of each dim, given what `_sliding` is."""
    rank = _rank(node)
    columns = zip(range(-rank, 0), *(_spread(option, rank) for option in options), strict=True)
    return [
        (node.result.shape[dim] - 1) * stride + (kernel - 1) * dilation + 1 - padding - x.shape[dim]
        for dim, kernel, stride, padding, dilation in columns
    ]


@rule(_ranks("max_pool{}d", "max_pool{}d_with_indices"), dynamic=True)
def max_pool(
    node: Node,
    x: Tensor,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    ceil: bool,
    *,
    dilates: bool = True,
    max_rank: int = 3,
    max_extent: float = np.inf,
) -> list[Tensor]:
    """max_pool(x) -> max(gather of each window); with `ceil_mode` -> max_pool(pad(x, -inf))"""
    if not _has_static_image(node, x) or (_wants_indices(node) and DYNAMIC in x.shape):
        node.decline("its image is dynamic")
    rank = _rank(node)
    options = [_spread(option, rank) for option in (kernel, stride or kernel, padding, dilation)]
    is_lacking = (not dilates and max(dilation) > 1) or max(*kernel, *stride, 1) > max_extent
    is_lacking |= rank > max_rank
    if _wants_indices(node) or is_lacking or x.rank == rank + 1 or not x.is_float:
        return _largest(node, x, _sliding(node, x, *options))
    if not ceil and len(node.results) == 1 and options == [kernel, stride, padding, dilation]:
        node.decline("the back end has it")
    overhangs = _overhangs(node, x, *options)
    if any(map(operator.gt, overhangs, options[2])):  # `ceil_mode` has added a window.
        for dim, after in enumerate(overhangs, -rank):
            x = x.pad(dim, options[2][dim], after, -np.inf)
        options[2] = [0] * rank
    return [node.result.emit(f"max_pool{rank}d", x, *options, False), *node.results[1:]]


@rule(_ranks("avg_pool{}d"), dynamic=True)
def avg_pool(
    node: Node,
    x: Tensor,
    kernel: Sizes,
    stride: Sizes,
    padding: Sizes,
    ceil: bool,
    count_padding: bool,
    divisor: int | None = None,
    *,
    max_rank: int = 3,
    max_extent: float = np.inf,
) -> Tensor:
    """avg_pool(x) -> sum(gather of each window * weights), dim by dim"""
    if not _has_static_image(node, x) or not x.is_float:
        node.decline("its image is dynamic, or no float")
    rank = _rank(node)
    options = [_spread(option, rank) for option in (kernel, stride or kernel, padding)]
    # From ONNX, the dilations follow the strides, and the padding at the ends that at the starts.
    steps, dilation = options[1][:rank], options[1][rank:] or [1]
    before, after = options[2][:rank], options[2][-rank:]
    geometry = options[0], steps, before, dilation
    plain = divisor is None and max(dilation) == 1 and before == after
    plain &= x.rank == rank + 2 and rank <= max_rank and max(*kernel, *steps) <= max_extent
    if plain and not any(map(operator.gt, _overhangs(node, x, *geometry), after)):
        if not ceil and [options[0], steps, before] == [kernel, stride, padding]:
            node.decline("the back end has it")
        return node.again(x, options[0], steps, before, False, count_padding, *[None] * (rank > 1))
    windows = _sliding(node, x, *geometry)
    counts = {
        dim: window.below(x.shape[dim] + after[dim]) if count_padding else window.counts
        for dim, window in windows.items()
    }
    return totals(x, windows, counts if divisor is None else {-1: divisor})


def _even_kernel(node: Node, x: Tensor) -> Sizes | None:
    """The kernel of the plain pool that an adaptive one is, if its sizes divide the input's."""
    steps = [divmod(x.shape[dim], node.result.shape[dim]) for dim in range(-_rank(node), 0)]
    return None if any(rest for _, rest in steps) else [step for step, _ in steps]


@rule(_ranks("adaptive_avg_pool{}d", "_adaptive_avg_pool{}d"), keep=True, dynamic=True)
def adaptive_avg_pool(node: Node, x: Tensor, _size: Any) -> Tensor:
    """adaptive_avg_pool(x) -> avg_pool(x), or sum(gather of each window * weights)"""
    if not _has_static_image(node, x):
        node.decline("its image is dynamic")
    rank = _rank(node)
    if kernel := _even_kernel(node, x):
        options = kernel, kernel, [0] * rank, False, True, *[None] * (rank > 1)
        return node.result.emit(f"avg_pool{rank}d", x, *options)
    windows = _adaptive(node, x)
    return totals(x, windows, {dim: window.counts for dim, window in windows.items()})


@rule(_ranks("adaptive_max_pool{}d"), keep=True, dynamic=True)
def adaptive_max_pool(node: Node, x: Tensor, _size: Any) -> list[Tensor]:
    """adaptive_max_pool(x) -> max_pool(x), or max(gather of each window)"""
    if not _has_static_image(node, x):
        node.decline("its image is dynamic")
    rank = _rank(node)
    if (kernel := _even_kernel(node, x)) and not _wants_indices(node):
        options = kernel, kernel, [0] * rank, [1] * rank, False
        return [node.result.emit(f"max_pool{rank}d", x, *options), node.results[1]]
    return _largest(node, x, _adaptive(node, x))
