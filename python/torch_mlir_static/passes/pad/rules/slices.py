"""Cutting, joining and turning along one axis. Where a place depends on a size, it is a gather."""

from itertools import accumulate
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.scope import clamp, quotient
from torch_mlir_static.passes.pad.sizes import Dim, Size, least, most
from torch_mlir_static.passes.pad.values import Op, Padded, resize
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import cat, where


def _wrapped(place: Dim, size: Dim) -> Dim:
    return sizes.select(sizes.at_least(place, 0), place, place + size)


def _span(size: Dim, start: Dim | None, stop: Dim | None, step: int) -> tuple[Dim, Dim]:
    """Where a slice starts, and how many elements it has."""
    first = 0 if start is None else sizes.maximum(_wrapped(start, size), 0)
    last = size if stop is None else sizes.minimum(_wrapped(stop, size), size)
    count = sizes.minimum(sizes.ceil_div(sizes.maximum(last - first, 0), step), most(size))
    if start is not None and most(start) < 0:  # x[-3:] has at most three.
        count = sizes.minimum(count, -least(start))
    return sizes.minimum(first, most(size)), count


def _place(x: Padded, axis: int, index: Dim) -> Dim:
    size = x.shape[axis]
    x.scope.require(sizes.both(sizes.at_least(index, -size), sizes.at_least(size - 1, index)))
    return sizes.minimum(sizes.maximum(_wrapped(index, size), 0), most(size) - 1)


@rule("slice.Tensor slice_copy.Tensor", scalars=True)
def cut(node: Op, x: Padded, axis: int, start: Dim | None, stop: Dim | None, step: int) -> Padded:
    """x[1:] -> the same at the bounds; x[-3:] -> a gather from n - 3 on"""
    if isinstance(step, Size):
        node.refuse("its step varies")
    return shaping.window(x, axis, *_span(x.shape[axis], start, stop, step), step)


@rule("narrow", scalars=True)
def narrow(node: Op, x: Padded, axis: int, start: Dim, length: Dim) -> Padded:
    """narrow(x, 0, a, n) -> x[a:a + n]"""
    start, size = _wrapped(start, x.shape[axis]), x.shape[axis]
    x.scope.require(sizes.both(sizes.at_least(start, 0), sizes.at_least(size, start + length)))
    return shaping.window(x, axis, start, x.scope.size(sizes.minimum(length, most(size))))


@rule("select.int select_copy.int", scalars=True)
def select(node: Op, x: Padded, axis: int, index: Dim) -> Padded:
    """x[-1] -> a gather of n - 1"""
    row = shaping.window(x, axis, _place(x, axis, index), 1)
    return x.like(row.tensor.reshape(*row.tensor.resized(axis)), x.resized(axis))


@rule("slice_scatter", scalars=True)
def paste(
    node: Op, x: Padded, part: Padded, axis: int, start: Dim | None, stop: Dim | None, step: int
) -> Padded:
    """x[a:b] = y -> where(a <= i < b, y[i - a], x)"""
    first, count = _span(x.shape[axis], start, stop, step)
    return _pasted(x, part.assuming(x.resized(axis, count)), axis, first, step)


@rule("select_scatter", scalars=True)
def paste_row(node: Op, x: Padded, row: Padded, axis: int, index: Dim) -> Padded:
    """x[a] = y -> where(i == a, y, x)"""
    row = row.assuming(x.resized(axis))
    part = x.like(row.tensor.unsqueeze(axis % x.rank), x.resized(axis, 1))
    return _pasted(x, part, axis, _place(x, axis, index), 1)


def _pasted(x: Padded, part: Padded, axis: int, first: Dim, step: int) -> Padded:
    scope, count, source = x.scope, part.shape[axis], part.tensor.to(x.dtype)
    if count == 0:
        return x
    offsets = scope.iota(most(x.shape[axis]), axis, x.rank) - scope.tensor(first)
    places = quotient(offsets, step)
    is_inside = (offsets >= 0) & (places < scope.tensor(count))
    is_inside = is_inside if step == 1 else is_inside & offsets.eq(places * step)
    if most(count) > 1 and isinstance(first, int) and step == 1:
        source = resize(source.pad(axis, first, 0), axis, most(x.shape[axis]))
    elif most(count) > 1:
        source = take(source, axis, clamp(places.flatten(), 0, most(count) - 1))
    return x.like(where(is_inside, source, x.tensor))


@rule("cat")
def join(node: Op, parts: list[Padded], axis: int) -> Padded:
    """cat([x: [m], y: [n]]) -> cat at the bounds, and a gather that closes the gaps"""
    parts = [x for x in parts if x.shape != (0,)] or parts
    return joined([x.to(node.result.dtype) for x in parts], axis)


@rule("stack")
def stack(node: Op, parts: list[Padded], axis: int) -> Padded:
    """stack([x, y]) -> cat([x[None], y[None]])"""
    axis %= parts[0].rank + 1
    shapes = ((*x.shape[:axis], 1, *x.shape[axis:]) for x in parts)
    return join(node, list(map(shaping.reshape, parts, shapes)), axis)


def joined(parts: list[Padded], axis: int) -> Padded:
    first, scope = parts[0], parts[0].scope
    lengths = [x.shape[axis] for x in parts]
    columns = zip(*(x.shape for x in parts), strict=True)
    others = [min(column, key=lambda dim: isinstance(dim, Size)) for column in columns]

    def shape_with(length: Dim) -> list[Dim]:
        return [length if a == axis % first.rank else dim for a, dim in enumerate(others)]

    tensors = [x.assuming(shape_with(x.shape[axis])).tensor for x in parts]
    *ends, total = accumulate(lengths, lambda a, b: a + b)
    if not any(isinstance(length, Size) for length in lengths[:-1]):
        return first.like(cat(tensors, axis), shape_with(total))
    if lengths[1:] == [1]:  # As when a cache grows by one step.
        old = first.assuming(shape_with(lengths[0])).filled(0, [axis])
        is_new = scope.iota(most(total), axis, first.rank).eq(scope.tensor(lengths[0]))
        grown = where(is_new, tensors[1], resize(old, axis, most(total)))
        return Padded.of(scope, grown, shape_with(total), {axis % first.rank: 0})
    places = iota = scope.iota(most(total))
    for end, length in zip(ends, lengths, strict=False):
        if isinstance(length, Size):
            places += where(iota >= scope.tensor(end), scope.tensor(most(length) - length), 0)
    whole = first.like(cat(tensors, axis), shape_with(sum(map(most, lengths))))
    return shaping.pick(whole, axis, places, total)


@rule("flip")
def flip(node: Op, x: Padded, axes: list[int]) -> Padded:
    """flip(x: [n]) -> a gather of n - 1 - i"""
    for axis in axes if x.rank else ():
        if isinstance(size := x.shape[axis], int):
            x = x.like(x.tensor.emit("flip", x.tensor, [axis % x.rank]))
        else:
            x = shaping.pick(x, axis, x.scope.tensor(size - 1) - x.scope.iota(size.most), size)
    return x


@rule("roll", scalars=True)
def roll(node: Op, x: Padded, shifts: list[Dim], axes: list[int]) -> Padded:
    """roll(x: [n], s) -> a gather of (i - s) % n"""
    rolled, scope = x if axes else shaping.flatten(x), x.scope
    for shift, axis in zip(shifts, axes or [0], strict=True):
        size = rolled.shape[axis]
        places = scope.iota(most(size)) - scope.tensor(shift % sizes.maximum(size, 1))
        places = where(places < 0, places + scope.tensor(size), places)
        rolled = shaping.pick(rolled, axis, places, size)
    return rolled if axes else shaping.reshape(rolled, x.shape)


@rule("tril triu", scalars=True)
def triangle(node: Op, x: Padded, diagonal: Dim) -> Padded:
    """tril(x, k) -> where(j - i <= k, x, 0)"""
    scope, (height, width) = x.scope, x.tensor.shape[-2:]
    limit = scope.tensor(sizes.maximum(sizes.minimum(diagonal, width), -height))
    edge, columns = scope.iota(height, 0, 2) + limit, scope.iota(width)
    return x.like(where(columns <= edge if node.name == "tril" else columns >= edge, x.tensor, 0))


@rule("split.Tensor split_with_sizes split.sizes unbind.int", scalars=True)
def split(node: Op, x: Padded, lengths: Any, axis: int | None = None) -> list[Padded]:
    """split(x, [a, b]) -> [x[:a], x[a:a + b]]"""
    size = x.shape[lengths if axis is None else axis]
    if not isinstance(lengths, list) and (isinstance(size, Size) or isinstance(lengths, Size)):
        node.refuse("the number of its parts varies")
    if axis is None:
        return [select(node, x, lengths, index) for index in range(most(size))]
    if not isinstance(lengths, list):
        lengths = [min(lengths, most(size) - start) for start in range(0, most(size), lengths)]
    *starts, total = accumulate(lengths, initial=0)
    x.scope.require(sizes.equal(total, size))
    return [narrow(node, x, axis, *span) for span in zip(starts, lengths, strict=True)]


@rule("glu")
def glu(node: Op, x: Padded, axis: int) -> Padded:
    """glu(x) -> x[:n / 2] * sigmoid(x[n / 2:])"""
    half = x.shape[axis] // 2
    x.scope.require(sizes.equal(half * 2, x.shape[axis]))
    first, second = (shaping.window(x, axis, start, half) for start in (0, half))
    return first.like(first.tensor * second.tensor.unary("sigmoid"))
