"""Writing by index. What the padding of the indices would write goes to a spare row."""

from typing import Any

from torch_mlir_static.passes.pad import compaction, shaping, sizes
from torch_mlir_static.passes.pad.rules.indexing import Subscript, checked, covering, is_mask
from torch_mlir_static.passes.pad.scope import clamp
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded, Scalar, as_tensor, as_value
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, where


def _without_leading_ones(values: Padded, rank: int, dtype: str) -> Padded:
    return shaping.reshape(values, values.shape[max(values.rank - rank, 0) :]).to(dtype)


def put(x: Padded, indices: list[Padded | None], values: Padded, adds: bool) -> Padded:
    """`x[indices] = values`, or `+=`."""
    *skipped, last = indices
    if last is not None and is_mask(last) and not any(skipped):
        return _put_by_mask(x, len(skipped), last, values, adds)
    subscript = Subscript(x, indices)
    axis, tensor = min(subscript.places), x.tensor
    common = Padded(x.scope, x.stored, subscript.common)
    if not common.is_static:
        is_true = x.scope.mask(common.shape, common.varying())
        subscript.places[axis] = where(is_true, subscript.places[axis], tensor.shape[axis])
        tensor = tensor.pad(axis, 0, 1)
    values = _without_leading_ones(values, len(subscript.shape), x.dtype)
    updates = shaping.expand(values, subscript.shape).tensor
    return x.like(tensor.emit("index_put", tensor, subscript.operand(), updates, adds))


def _put_by_mask(x: Padded, start: int, mask: Padded, values: Padded, adds: bool) -> Padded:
    """Each true place gathers the value whose turn it is, so that nothing is scattered."""
    stop = start + mask.rank
    mask = mask.assuming(x.shape[start:stop])
    flags = mask.to(BOOL).filled(False)
    values = _without_leading_ones(values, x.rank - mask.rank + 1, x.dtype)
    values = shaping.reshape(values, (1,) * (x.rank - mask.rank + 1 - values.rank) + values.shape)
    count = values.shape[start]
    tensor = shaping.stretched(values, (*x.shape[:start], count, *x.shape[stop:]))
    if count == 0:
        return x
    if count == 1:
        tensor = tensor.reshape(*tensor.resized(start, *[1] * mask.rank))
    else:
        turns, found = _turns(mask, flags, count)
        x.scope.require(sizes.either(sizes.equal(count, found), sizes.equal(count, 1)))
        tensor = take(tensor, start, turns)
    flags = flags.reshape(*flags.shape, *[1] * (x.rank - stop))
    return x.like(where(flags, x.tensor + tensor if adds else tensor, x.tensor))


def _turns(mask: Padded, flags: Tensor, count: Dim) -> tuple[Tensor, Dim]:
    """For each of `flags`, which of `count` values is its own; and how many are true."""
    scope = mask.scope
    ends = compaction.prefix_sum(scope, flags.flatten().to(INDEX))
    turns = clamp(ends - 1, 0, scope.tensor(count - 1)).reshape(*flags.shape)
    return turns, scope.symbol("", compaction.total(ends), 0, flags.numel)


@rule("index_put index_put.hacked_twin _index_put_impl _unsafe_index_put.hacked_twin")
def index_put(
    node: Op, x: Padded, indices: list[Padded | None], values: Padded, adds: bool, *_: Any
) -> Padded:
    """x[i] = v -> the same on x with a spare row, which the padding of i names"""
    while indices[-1] is None:
        indices = indices[:-1]
    return put(x, indices, values, adds)


@rule("index_add index_copy index_fill.int_Scalar index_fill.int_Tensor", scalars=True)
def by_rows(
    node: Op, x: Padded, axis: int, index: Padded, values: Any, factor: Scalar = 1
) -> Padded:
    """index_add(x, 1, i, v) -> x[:, i] += v"""
    if not isinstance(values, Padded):
        values = x.like(as_tensor(x.scope, values, x.dtype), ())
    if factor != 1:
        values = values.like(values.tensor * as_tensor(x.scope, factor, values.dtype))
    indices = [*[None] * (axis % x.rank), shaping.flatten(index)]
    return put(x, indices, values, node.name == "index_add")


@rule("masked_scatter")
def masked_scatter(node: Op, x: Padded, mask: Padded, source: Padded) -> Padded:
    """masked_scatter(x, mask, v) -> where(mask, v[cumsum(mask) - 1], x)"""
    shape = shaping.common_shape(x.scope, x.shape, mask.shape)
    mask, source = shaping.expand(mask, shape), shaping.flatten(source)
    flags = mask.filled(False)
    turns, found = _turns(mask, flags, source.shape[0])
    x.scope.require(sizes.at_least(source.shape[0], found))
    return mask.like(where(flags, take(source.tensor, 0, turns), shaping.stretched(x, shape)))


@rule(
    "scatter.src scatter.value scatter_add scatter.reduce scatter.value_reduce scatter_reduce.two",
    scalars=True,
)
def scatter(node: Op, x: Padded, axis: int, index: Padded, source: Any, *options: Any) -> Padded:
    """scatter(x, axis, i, v) -> the same on x with a spare row, which the padding of i names"""
    return scattered(node.name, x, axis, index, source, *options)


def scattered(name: str, x: Padded, axis: int, index: Padded, source: Any, *options: Any) -> Padded:
    covering(x, index.shape, axis)
    places, tensor = checked(index, x.shape[axis]), x.tensor
    for other, extent in enumerate(places.tensor.shape):
        if other != axis % x.rank:
            tensor = tensor.pad(other, 0, max(extent - tensor.shape[other], 0))
    if not index.is_static:
        tensor = tensor.pad(axis, 0, 1)
    source = covering(source, index.shape) if isinstance(source, Padded) else source
    spared = places.filled(most(x.shape[axis])).to("si64")
    return x.like(tensor.emit(name, tensor, axis, spared, as_value(x.scope, source), *options))
