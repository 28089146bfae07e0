"""Convolutions and pools. A window that reaches past the true end must find the op's own pad."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.ranges import limits
from torch_mlir_static.passes.pad.rules.reductions import average, widened
from torch_mlir_static.passes.pad.scope import quotient
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded, again, again_many, resize
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, where

T = TypeVar("T")


def _each(option: Sequence[T], count: int) -> list[T]:
    return list(option) * count if len(option) == 1 else list(option)


def _windows(
    size: Dim, kernel: Dim, stride: int, pad: int, dilation: int, ceil: bool = False
) -> Dim:
    """How many there are. With `ceil`, the last may overhang if it starts before the end."""
    span = size + 2 * pad - dilation * (kernel - 1) - 1
    if not ceil:
        return span // stride + 1
    return sizes.minimum(sizes.ceil_div(span, stride) + 1, sizes.ceil_div(size + pad, stride))


def _run(node: Op, x: Padded, leading: Sequence[Dim], size_of: Any, *first: Any) -> list[Padded]:
    """The op at the bounds. `size_of(n, size)` is the result's size along the nth spatial axis."""
    spatial = list(enumerate(x.shape[len(leading) :]))
    stored = [size_of(n, most(size)) for n, size in spatial]
    if min(stored) < 1:
        node.refuse("its window is larger than the bound of its input")
    shape = [*leading, *(x.scope.size(size_of(n, size), 1) for n, size in spatial)]
    results = again_many(node, [[*leading, *stored]] * len(node.results), *first)
    return [x.like(result.tensor, shape) for result in results]


@rule("convolution")
def convolution(node: Op, x: Padded, weight: Padded, _bias: Any, *options: Any) -> list[Padded]:
    """conv(x: [b, c, n]) -> conv(x with 0 in its padding), of which (n + 2p - k) // s + 1 count"""
    strides, pads, dilations, is_transposed, extras, groups = options
    if not weight.is_static and (is_transposed or groups > 1):
        node.refuse("it is transposed or grouped, and the shape of its weight varies")
    outputs, inputs, *kernel = weight.tensor.shape
    strides, pads, dilations, extras = (
        _each(option or [0], len(kernel)) for option in (strides, pads, dilations, extras)
    )

    if not weight.is_static:
        return [_correlation(node, x, weight, strides, pads, dilations)]

    def size_of(n: int, size: Dim) -> Dim:
        if not is_transposed:
            return _windows(size, kernel[n], strides[n], pads[n], dilations[n])
        added: int = dilations[n] * (kernel[n] - 1) + extras[n] + 1 - 2 * pads[n]
        stride: int = strides[n]
        return (size - 1) * stride + added

    inputs, outputs = (outputs, inputs * groups) if is_transposed else (inputs * groups, outputs)
    x = x.assuming(x.resized(1, inputs))
    reached = [2 + n for n, pad in enumerate(pads) if pad or is_transposed]
    return _run(node, x, [x.shape[0], outputs], size_of, x.filled(0, reached))


def _correlation(node: Op, x: Padded, weight: Padded, *options: list[int]) -> Padded:
    """The kernel at its bound ends in zeros, and `x` grows so that all its windows stay."""
    x = x.assuming(x.resized(1, weight.shape[1]))
    tensor, shape = x.filled(0, range(1, x.rank)), [x.shape[0], weight.shape[0]]
    for axis, (stride, pad, dilation) in enumerate(zip(*options, strict=True), start=2):
        kernel = weight.shape[axis]
        shape.append(x.scope.size(_windows(x.shape[axis], kernel, stride, pad, dilation), 1))
        reach = (most(shape[-1]) - 1) * stride + dilation * (most(kernel) - 1) + 1
        tensor = resize(tensor.pad(axis, pad, 0), axis, reach)
    strides, pads, _ = options
    bias = node.operands[2] and node.operands[2].assuming(weight.shape[:1])
    return again(node, shape, tensor, weight.filled(0), bias, strides, [0] * len(pads))


@rule("col2im", scalars=True)
def fold(node: Op, x: Padded, dims: list[Dim], *options: list[int]) -> Padded:
    """col2im(x, [h, w]) -> along each axis, for each place: the sum of the windows that reach it"""
    scope, (kernel, dilations, pads, strides) = x.scope, options
    settings = list(zip(map(scope.size, dims), kernel, strides, pads, dilations, strict=True))
    counts = [scope.size(_windows(*setting), 1) for setting in settings]
    x = shaping.reshape(x, [*x.shape[:-2], x.shape[-2] // math.prod(kernel), *kernel, *counts])
    for kernel_axis, (size, width, stride, pad, dilation) in zip((-4, -3), settings, strict=True):
        x = x.movedim(-2, -1).movedim(kernel_axis, -2)
        starts = scope.iota(most(size), 0, 2) + pad - scope.iota(width) * dilation
        window, count = quotient(starts, stride), x.shape[-1]
        reaches = (starts >= 0) & starts.eq(window * stride) & (window < scope.tensor(count))
        places = where(reaches, scope.iota(width) * most(count) + window, 0)
        flat = x.tensor.reshape(*x.tensor.shape[:-2], width * most(count))
        x = x.like(where(reaches, take(flat, -1, places), 0).sum(-1), (*x.shape[:-2], size))
    return x


@rule(forms("1d 2d 3d", "max_pool{}", "max_pool{}_with_indices"))
def max_pool(
    node: Op, x: Padded, kernel: list[int], strides: list[int], *options: Any
) -> list[Padded]:
    """max_pool(x) -> max_pool(x with -inf in its padding)"""
    count, (pads, dilations, ceil) = int(node.name[8]), options
    settings = [_each(option, count) for option in (kernel, strides or kernel, pads, dilations)]

    def size_of(n: int, size: Dim) -> Dim:
        return _windows(size, settings[0][n], settings[1][n], settings[2][n], settings[3][n], ceil)

    reached = [n - count for n, pad in enumerate(settings[2]) if pad or ceil]
    values, *rest = _run(node, x, x.shape[:-count], size_of, x.filled(limits(x.dtype)[0], reached))
    return [values, *(_true_places(x, places, count) for places in rest)]


def _true_places(x: Padded, places: Padded, count: int) -> Padded:
    """Flat places in the last `count` axes of `x`, from those at its bounds."""
    rest = places.tensor.to(INDEX)
    stride: Dim = 1
    total = rest.constant(0)
    for size in reversed(x.shape[-count:]):
        above = quotient(rest, most(size))
        total += (rest - above * most(size)) * x.scope.tensor(stride)
        rest, stride = above, size * stride
    return places.like(total.to(places.dtype))


@rule(forms("1d 2d 3d", "avg_pool{}"))
def avg_pool(node: Op, x: Padded, kernel: list[int], strides: list[int], *options: Any) -> Padded:
    """avg_pool(x) -> avg_pool(x with 0 in its padding), rescaled where a window overhangs"""
    count, scope = int(node.name[8]), x.scope
    pads, ceil, counts_pads = options[:3]
    divisor = options[3] if count > 1 else None
    kernel, strides, pads = (_each(option, count) for option in (kernel, strides or kernel, pads))
    tensor = x.filled(0, [n - count for n, pad in enumerate(pads) if pad or ceil])
    shape, scale = (
        list(x.shape),
        scope.constant(math.prod(kernel) / divisor if divisor else 1, x.dtype),
    )
    for axis, width, stride, pad in zip(range(-count, 0), kernel, strides, pads, strict=True):
        shape[axis] = scope.size(_windows(x.shape[axis], width, stride, pad, 1, ceil), 1)
        tensor = resize(tensor.pad(axis, pad, 0), axis, (most(shape[axis]) - 1) * stride + width)
        if not divisor and (ceil or (pad and not counts_pads)):
            starts = scope.iota(most(shape[axis]), axis, x.rank) * stride - pad
            stops = (starts + width).binary(
                "minimum", scope.tensor(x.shape[axis] + pad * counts_pads)
            )
            inside = stops - (starts if counts_pads else starts.binary("maximum", 0))
            scale *= scale.constant(width) / inside.binary("maximum", 1).to(x.dtype)
    plain = [tensor, kernel, strides, [0] * count, False, True, None][: len(node.operands)]
    pooled = again(node, shape, *plain)
    return pooled.like(pooled.tensor * scale) if divisor or ceil or any(pads) else pooled


@rule(
    forms("1d 2d 3d", "adaptive_avg_pool{}", "_adaptive_avg_pool{}", "adaptive_max_pool{}"),
    scalars=True,
)
def adaptive_pool(node: Op, x: Padded, counts: list[Dim]) -> list[Padded]:
    """adaptive_avg_pool(x: [n], k) -> for each window, the mean of the elements within it"""
    scope, is_max = x.scope, "max" in node.name
    if is_max and node.results[1].is_used:
        node.refuse("its indices are used")
    x, counts = widened(x), _each(counts, int(node.name[-2]))
    for axis, count in enumerate(counts, start=x.rank - len(counts)):
        size = x.shape[axis]
        scope.require(sizes.at_least(size, 1))
        if count == 1 and not is_max:
            x = x.like(average(x, [axis]), x.resized(axis, 1))
        elif count != size:
            x = _adaptive(x, axis, scope.size(count, 1), is_max)
    return [x, x][: len(node.results)]


def _adaptive(x: Padded, axis: int, count: Dim, is_max: bool) -> Padded:
    """Each window is gathered at the greatest width that one can have."""
    scope, size = x.scope, x.shape[axis]
    width = min(most(sizes.ceil_div(size, count)) + 1, most(size))
    length, parts = scope.tensor(size), scope.tensor(count)
    scaled = scope.iota(most(count), 0, 2) * length
    starts, stops = quotient(scaled, parts), quotient(scaled + length + parts - 1, parts)
    places = starts + scope.iota(width)
    windows = take(x.tensor.movedim(axis, -1), -1, places.binary("minimum", most(size) - 1))
    windows = where(places < stops, windows, -math.inf if is_max else 0)
    widths = (stops - starts).flatten().to(x.dtype)
    pooled = windows.max(-1)[0] if is_max else windows.sum(-1) / widths
    return x.like(pooled.movedim(-1, axis), x.resized(axis, count))
