"""Broadcasting and reshaping of padded tensors, which many rules come down to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.scope import Scope, clamp, quotient
from torch_mlir_static.passes.pad.sizes import Dim, Size, least, most
from torch_mlir_static.passes.pad.values import Padded, Shape, extents, resize
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, where


def common_shape(scope: Scope, *shapes: Sequence[Dim]) -> Shape:
    """The shape that `shapes` broadcast to."""
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in shapes), strict=True)
    return tuple(reduce(partial(_join, scope), column) for column in columns)


def _join(scope: Scope, a: Dim, b: Dim) -> Dim:
    if b == 1 or a == 1 or sizes.same(a, b):
        return b if a == 1 else a
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    first, second = (scope.joined.get(dim, frozenset([dim])) for dim in (a, b))
    if first >= second or second >= first:
        return a if first >= second else b
    joined = sizes.select(sizes.equal(a, 1), b, a) if least(b) <= 1 else b
    scope.joined[joined] = first | second
    return joined


def stretched(x: Padded, shape: Sequence[Dim]) -> Tensor:
    """`x`, such that it broadcasts to the bounds of `shape` as it truly does to `shape`.

    A size that is 1 only at run time is broadcast by a choice.
    """
    scope, tensor = x.scope, x.tensor
    for axis, (own, wanted) in enumerate(zip(x.shape, shape[len(shape) - x.rank :], strict=True)):
        if own == 1 or sizes.same(own, wanted):
            tensor = tensor if own == 1 else resize(tensor, axis, most(wanted))
            continue
        is_one = sizes.equal(own, 1)
        scope.require(sizes.either(is_one, sizes.equal(own, wanted)))
        tensor = resize(tensor, axis, most(wanted))
        if is_one != 0 and most(wanted) > 1:
            tensor = where(scope.tensor(is_one, BOOL), tensor.slice(axis, 0, 1), tensor)
    return tensor


def expand(x: Padded, shape: Sequence[Dim]) -> Padded:
    added = len(shape) - x.rank
    is_plain = all(own in (1, new) for own, new in zip(x.shape, shape[added:], strict=True))
    fills = {a + added: x.fills[a] for a in x.varying() if is_plain and a in x.fills}
    return Padded.of(x.scope, stretched(x, shape).expand(extents(x.scope, shape)), shape, fills)


def choose(truth: Dim, a: Padded, b: Padded) -> Padded:
    """`a if truth else b`, whose sizes may differ."""
    if isinstance(truth, int):
        return a if truth else b
    shape = [sizes.select(truth, *pair) for pair in zip(a.shape, b.shape, strict=True)]
    first, second = (x.like(x.tensor, shape).tensor for x in (a, b))
    return a.like(where(a.scope.tensor(truth, BOOL), first, second), shape)


def pick(x: Padded, axis: int, places: Tensor, dim: Dim) -> Padded:
    """The `dim` elements at `places` along `axis`. A place in the padding may be anything."""
    tensor = resize(x.tensor, axis, max(most(x.shape[axis]), 1))
    picked = take(tensor, axis, clamp(places, 0, tensor.shape[axis] - 1))
    return x.like(picked, x.resized(axis, dim))


def window(x: Padded, axis: int, start: Dim, count: Dim, step: int = 1) -> Padded:
    """`count` elements from `start` on."""
    if isinstance(start, Size) and count != 0:
        return pick(x, axis, x.scope.iota(most(count)) * step + x.scope.tensor(start), count)
    stop = min(least(start) + most(count) * step, most(x.shape[axis]))
    part = x.tensor.slice(axis, min(least(start), stop), stop, step)
    fills = {other: fill for other, fill in x.fills.items() if other != axis % x.rank}
    return Padded.of(x.scope, part, x.resized(axis, count), fills)


def reshape(x: Padded, shape: Sequence[Dim]) -> Padded:
    """Free where only the outermost size of each group of merged or split axes varies."""
    x, shape = x.viewed or x, tuple(shape)
    if shape == x.shape:
        return x
    scope, tensor, bounds = x.scope, x.tensor, extents(x.scope, shape)
    scope.require(sizes.equal(sizes.product(x.shape), sizes.product(shape)))
    if 0 in bounds or 0 in tensor.shape:
        return x.like(tensor.full(bounds, 0), shape)
    groups = list(_groups(x.shape, shape))
    is_free = [_is_dense(old) and _is_dense(new) for old, new in groups]
    if all(is_free) and tensor.numel == math.prod(bounds):
        result = x.like(tensor.reshape(*bounds), shape)
        moved = zip(x.varying(), result.varying(), strict=False)
        fills = {new: x.fills[old] for old, new in moved if old in x.fills}
        return replace(result, fills=fills) if len(x.varying()) == len(result.varying()) else result
    tensor = tensor.reshape(*(math.prod(map(most, old)) for old, _ in groups))
    for axis, (old, new) in enumerate(groups):
        if is_free[axis]:
            tensor = resize(tensor, axis, math.prod(map(most, new)))
        else:
            tensor = take(tensor, axis, _sources(scope, old, new))
    return replace(x.like(tensor.reshape(*bounds), shape), viewed=x)


def flatten(x: Padded) -> Padded:
    return reshape(x, [sizes.product(x.shape)])


def _groups(old: Shape, new: Shape) -> Iterator[tuple[Shape, Shape]]:
    """The shortest runs of both shapes that hold equally many elements, without sizes of 1."""
    old, new = (tuple(dim for dim in shape if dim != 1) for shape in (old, new))
    while old or new:
        ends = ((i, j) for i in range(1, len(old)) for j in range(1, len(new)))
        matches = (
            (i, j) for i, j in ends if sizes.same(sizes.product(old[:i]), sizes.product(new[:j]))
        )
        i, j = next(matches, (len(old), len(new)))
        yield old[:i], new[:j]
        old, new = old[i:], new[j:]


def _is_dense(shape: Shape) -> bool:
    """Whether all padding comes after all elements."""
    return all(isinstance(dim, int) for dim in shape[1:])


def _sources(scope: Scope, old: Shape, new: Shape) -> Tensor:
    """For each flat place of a tensor that holds `new`, the one in a tensor that holds `old`."""
    if (key := ("reshape", old, new)) not in scope.cache:
        if _is_dense(new):
            places = scope.iota(math.prod(map(most, new)))
        else:
            places = scope.constant(0)
            for axis, dim in enumerate(new):
                places = places * scope.tensor(dim) + scope.iota(most(dim), axis, len(new))
        if not _is_dense(old):
            places, *inner = coordinates(scope, places, old)
            for place, dim in zip(inner, old[1:], strict=True):
                places = places * most(dim) + place
        scope.cache[key] = clamp(places.flatten(), 0, math.prod(map(most, old)) - 1)
    return scope.here(scope.cache[key])


def coordinates(scope: Scope, places: Tensor, shape: Sequence[Dim]) -> list[Tensor]:
    """`numpy.unravel_index`."""
    found = []
    for dim in reversed(shape[1:]):
        divisor = scope.tensor(sizes.maximum(dim, 1))
        above = quotient(places, divisor)
        found.append(places - above * divisor)
        places = above
    return [places, *reversed(found)]
