"""Ops whose result has a size that depends on data."""

from torch_mlir_static.passes.pad import compaction, shaping, sizes
from torch_mlir_static.passes.pad.rules.scatters import put
from torch_mlir_static.passes.pad.rules.sorting import in_order
from torch_mlir_static.passes.pad.scope import MAX_SIZE, clamp
from torch_mlir_static.passes.pad.sizes import Dim, least, most
from torch_mlir_static.passes.pad.values import Op, Padded, resize
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, cat, where


@rule("nonzero")
def nonzero(node: Op, x: Padded) -> Padded:
    """nonzero(x) -> for each i, the place where the count of true elements passes i"""
    columns = compaction.true_places(x if x.rank else shaping.flatten(x))
    table = cat([column.tensor.unsqueeze(1) for column in columns], 1)
    return x.like(table.to(node.result.dtype), (*columns[0].shape, x.rank))


@rule("nonzero_static", scalars=True)
def nonzero_static(node: Op, x: Padded, size: Dim, fill: int) -> Padded:
    """nonzero_static(x, k, v) -> nonzero(x), cut or filled with v to k rows"""
    found, size = nonzero(node, x), x.scope.size(size)
    return x.like(resize(found.filled(fill), 0, most(size), fill), found.resized(0, size))


@rule("masked_select")
def masked_select(node: Op, x: Padded, mask: Padded) -> Padded:
    """masked_select(x, mask) -> flatten(x)[nonzero(flatten(mask))]"""
    shape = shaping.common_shape(x.scope, x.shape, mask.shape)
    places, _ = compaction.compact(shaping.expand(mask, shape))
    return places.like(take(shaping.expand(x, shape).tensor.flatten(), 0, places.tensor))


def _runs(x: Padded, axis: int) -> list[Padded]:
    """The first of each run of equal slices, the run of each slice, and the length of each run."""
    scope, size = x.scope, x.shape[axis]
    rows = x.movedim(axis, 0)
    earlier = cat([rows.tensor.slice(0, 0, 1), rows.tensor], 0).slice(0, 0, most(size))
    differs = rows.like((~rows.tensor.eq(earlier)).to(INDEX)).filled(0, range(1, x.rank))
    if x.rank > 1:
        differs = differs.reshape(most(size), differs.numel // most(size)).sum(1)
    is_first = x.like((differs > 0) | scope.iota(most(size)).eq(0), [size])
    starts, ends = compaction.compact(is_first, low=min(least(size), 1))
    (count,) = starts.shape
    is_last = scope.iota(most(count)) >= scope.tensor(count - 1)
    stops = where(is_last, scope.tensor(size), starts.tensor.pad(0, -1, 1))
    firsts = shaping.pick(x, axis, starts.tensor, count)
    return [firsts, is_first.like(ends - 1), starts.like(stops - starts.tensor)]


def _wanted(node: Op, found: list[Padded], *flags: bool) -> list[Padded]:
    """What is not asked for is empty."""
    values, *extras = found
    empty = values.like(values.scope.constant([], "si64"), [0])
    chosen = (extra if flag else empty for extra, flag in zip(extras, flags, strict=True))
    return [values, *chosen][: len(node.results)]


@rule("unique_consecutive")
def unique_consecutive(
    node: Op, x: Padded, inverse: bool, counts: bool, axis: int | None
) -> list[Padded]:
    """unique_consecutive(x) -> x[x != the element before it]"""
    found = _runs(shaping.flatten(x), 0) if axis is None else _runs(x, axis)
    if axis is None:
        found[1] = shaping.reshape(found[1], x.shape)
    return _wanted(node, found, inverse, counts)


@rule("_unique _unique2")
def unique(node: Op, x: Padded, _sorted: bool, inverse: bool, counts: bool = False) -> list[Padded]:
    """unique(x) -> unique_consecutive(sort(x))"""
    values, order = in_order(shaping.flatten(x), 0)
    found = _runs(values, 0)
    if inverse:
        found[1] = shaping.reshape(_unsorted(found[1], order), x.shape)
    return _wanted(node, found, inverse, counts)


@rule("unique_dim")
def unique_slices(
    node: Op, x: Padded, axis: int, _sorted: bool, inverse: bool, counts: bool
) -> list[Padded]:
    """unique(x, dim) -> unique_consecutive of the slices, sorted by each element from the last"""
    rows, size = x.movedim(axis, 0), x.shape[axis]
    if rows.varying(range(1, x.rank)):
        node.refuse("the size of its slices varies")
    table = rows.tensor.reshape(most(size), rows.tensor.numel // most(size))
    order = x.like(x.scope.iota(most(size)), [size])
    for column in reversed(range(table.shape[1])):
        keys = take(table.slice(1, column, column + 1).flatten(), 0, order.tensor)
        order = order.like(take(order.tensor, 0, in_order(order.like(keys), 0)[1].tensor))
    found = _runs(shaping.pick(x, axis, order.tensor, size), axis)
    if inverse:
        found[1] = _unsorted(found[1], order)
    return _wanted(node, found, inverse, counts)


def _unsorted(x: Padded, order: Padded) -> Padded:
    return shaping.pick(x, 0, in_order(order, 0)[1].tensor.to(INDEX), x.shape[0])


def _owners(repeats: Padded, size: Dim | None) -> Padded:
    """[2, 1] gives [0, 0, 1]."""
    scope, given = repeats.scope, repeats.filled(0)
    low, high = scope.ranges.of(repeats.stored.value)
    # Each is held so low that their sum cannot overflow, and a bound is passed regardless.
    held = clamp(given.to("si64"), 0, min(high, MAX_SIZE // given.numel))
    scope.require(scope.truth((~held.eq(given.to("si64"))).to(INDEX).sum(0) < 1))
    ends = compaction.prefix_sum(scope, held.to(INDEX))
    lowest, highest = max(low, 0) * least(repeats.shape[0]), high * given.numel
    if size is None:
        count = scope.size(scope.counted(compaction.total(ends), lowest, highest))
    else:
        count = scope.size(size)
        scope.require(scope.truth(compaction.total(ends).eq(scope.tensor(count))))
    return repeats.like(compaction.passed(scope, ends, most(count)), [count])


@rule("repeat_interleave.Tensor", scalars=True)
def repeat_places(node: Op, repeats: Padded, size: Dim | None) -> Padded:
    """repeat_interleave([2, 1]) -> for each i, the place where the sum of the repeats passes i"""
    return _owners(repeats, size)


@rule("repeat_interleave.self_Tensor", scalars=True)
def repeat_slices(
    node: Op, x: Padded, repeats: Padded, axis: int | None, size: Dim | None
) -> Padded:
    """repeat_interleave(x, repeats) -> x[repeat_interleave(repeats)]"""
    x, axis = (shaping.flatten(x), 0) if axis is None else (x, axis)
    places = _owners(shaping.expand(repeats, [x.shape[axis]]), size)
    return shaping.pick(x, axis, places.tensor, *places.shape)


@rule("bincount", scalars=True)
def bincount(node: Op, x: Padded, weights: Padded | None, fewest: Dim) -> Padded:
    """bincount(x) -> zeros(max(x) + 1)[x] += 1"""
    scope, dtype = x.scope, node.result.dtype if weights else INDEX
    wide = x.to("si64")
    needed = wide.filled(-1).max(0)[0].binary("minimum", MAX_SIZE) + 1
    count = scope.counted(needed, 0, scope.ranges.of(wide.stored.value)[1] + 1)
    count = scope.size(sizes.maximum(count, fewest))
    zeros = x.like(scope.constant(0, dtype).expand([most(count)]), [count])
    return put(zeros, [wide], weights or x.like(scope.constant(1), ()), adds=True)
