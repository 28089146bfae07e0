"""Ops that give the same elements in another shape."""

from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.sizes import Dim, Size, least, most
from torch_mlir_static.passes.pad.values import Op, Padded, again
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take


def _completed(x: Padded, old: list[Dim], new: list[Dim]) -> list[Dim]:
    """`new`, with the size that -1 stands for."""
    given = [x.scope.size(dim) for dim in new if dim != -1]
    if len(given) == len(new):
        return given
    old = list(old)
    rest: list[Dim] = []
    for dim in given:
        (old.remove if dim in old else rest.append)(dim)
    missing = x.scope.size(sizes.product(old) // sizes.product(rest))
    given.insert(new.index(-1), missing)
    return given


@rule("view reshape _unsafe_view view_copy _reshape_alias", scalars=True)
def view(node: Op, x: Padded, dims: list[Dim], *_: Any) -> Padded:
    """view(x: [n, 8], [2n, 4]) -> the same at the bounds; [2, n] to [2n] is a gather"""
    return shaping.reshape(x, _completed(x, list(x.shape), dims))


@rule("view_as reshape_as")
def view_as(node: Op, x: Padded, other: Padded) -> Padded:
    """view_as(x, y) -> view(x, the shape of y)"""
    return shaping.reshape(x, other.shape)


@rule("aten.flatten.using_ints prims.collapse", dialect="")
def flatten(node: Op, x: Padded, first: int, last: int) -> Padded:
    """flatten(x, 1, 2) -> view"""
    first, last = first % max(x.rank, 1), last % max(x.rank, 1) + 1
    return shaping.reshape(
        x, [*x.shape[:first], sizes.product(x.shape[first:last]), *x.shape[last:]]
    )


@rule("unflatten.int", scalars=True)
def unflatten(node: Op, x: Padded, axis: int, dims: list[Dim]) -> Padded:
    """unflatten(x, 1, [n, 4]) -> view"""
    return shaping.reshape(x, x.resized(axis, *_completed(x, [x.shape[axis]], dims)))


@rule("unsqueeze")
def unsqueeze(node: Op, x: Padded, axis: int) -> Padded:
    """unsqueeze(x, 0) -> the same at the bounds"""
    axis %= x.rank + 1
    fills = {old + (old >= axis): fill for old, fill in x.fills.items()}
    return Padded(x.scope, x.tensor.unsqueeze(axis), (*x.shape[:axis], 1, *x.shape[axis:]), fills)


@rule("aten.squeeze aten.squeeze.dim aten.squeeze.dims prims.squeeze", dialect="")
def squeeze(node: Op, x: Padded, axes: Any = None) -> Padded:
    """squeeze(x, 1) -> view. Whether a size that varies is 1 follows from the rank in the IR."""
    chosen = range(x.rank) if axes is None else [axes] if isinstance(axes, int) else axes
    chosen = {axis % max(x.rank, 1) for axis in chosen}
    ones = {a for a, dim in enumerate(x.shape) if a in chosen and dim == 1}
    open_ = {a for a in x.varying(chosen) if least(x.shape[a]) <= 1}
    if node.result.rank == x.rank - len(ones | open_):
        ones |= open_
    elif open_ and node.result.rank != x.rank - len(ones):
        node.refuse("its rank depends on a size that varies")
    for axis in open_ - ones:
        x.scope.require(1 - sizes.equal(x.shape[axis], 1))
    x = x.assuming([1 if axis in ones else dim for axis, dim in enumerate(x.shape)])
    return shaping.reshape(x, [dim for axis, dim in enumerate(x.shape) if axis not in ones])


@rule("permute")
def permute(node: Op, x: Padded, order: list[int]) -> Padded:
    """permute(x) -> the same at the bounds"""
    return x.permute([axis % x.rank for axis in order])


@rule("transpose.int t")
def transpose(node: Op, x: Padded, first: int = 0, second: int = -1) -> Padded:
    """transpose(x, 0, 1) -> permute"""
    order = list(range(x.rank))
    if order:
        order[first], order[second] = order[second], order[first]
    return x.permute(order)


@rule("movedim.int")
def move(node: Op, x: Padded, source: int, destination: int) -> Padded:
    """movedim(x, 0, 2) -> permute"""
    return x.movedim(source, destination)


@rule("expand broadcast_to expand_as", scalars=True)
def expand(node: Op, x: Padded, dims: Any, *_: Any) -> Padded:
    """expand(x: [1, 4], [n, 4]) -> expand(x, [bound, 4])"""
    dims = dims.shape if isinstance(dims, Padded) else dims
    own = (1,) * (len(dims) - x.rank) + x.shape
    shape = [old if new == -1 else x.scope.size(new) for old, new in zip(own, dims, strict=True)]
    return shaping.expand(x, shape)


@rule("repeat tile", scalars=True)
def repeat(node: Op, x: Padded, times: list[Dim]) -> Padded:
    """repeat(x: [n], [3]) -> view(expand(x, [3, n]), [3n])"""
    times = [*[1] * (x.rank - len(times)), *times]
    x = shaping.reshape(x, (1,) * (len(times) - x.rank) + x.shape)
    for axis, count in enumerate(times):
        x = repeated(x, axis, count, each=False)
    return x


@rule("repeat_interleave.self_int", scalars=True)
def repeat_each(node: Op, x: Padded, count: Dim, axis: int | None, _size: Any) -> Padded:
    """repeat_interleave(x: [n], 3) -> view(expand(x, [n, 3]), [3n])"""
    x, axis = (shaping.flatten(x), 0) if axis is None else (x, axis % x.rank)
    return repeated(x, axis, count, each=True)


def repeated(x: Padded, axis: int, count: Dim, each: bool) -> Padded:
    if count == 1:
        return x
    count, dim, step = x.scope.size(count), x.shape[axis], 1 if each else -1
    spread = x.like(x.tensor.unsqueeze(axis + each), x.resized(axis, *(dim, 1)[::step]))
    spread = shaping.expand(spread, x.resized(axis, *(dim, count)[::step]))
    return shaping.reshape(spread, x.resized(axis, dim * count))


@rule("unfold")
def unfold(node: Op, x: Padded, axis: int, width: int, step: int) -> Padded:
    """unfold(x: [n], 0, 3, 2) -> the windows at the bound, of which (n - 3) // 2 + 1 count"""
    axis, scope = axis % x.rank, x.scope
    count = scope.size((x.shape[axis] - width) // step + 1, 1)
    places = scope.iota(most(count), 0, 2) * step + scope.iota(width)
    windows = take(x.tensor, axis, places.binary("minimum", most(x.shape[axis]) - 1))
    return x.like(windows.movedim(axis + 1, -1), (*x.resized(axis, count), width))


@rule("diagonal")
def diagonal(node: Op, x: Padded, offset: int, first: int, second: int) -> Padded:
    """diagonal(x: [m, n]) -> the same at the bounds, of which min(m, n) count"""
    rest = [dim for a, dim in enumerate(x.shape) if a not in (first % x.rank, second % x.rank)]

    def length(rows: Dim, columns: Dim) -> Dim:
        return sizes.maximum(sizes.minimum(rows + min(offset, 0), columns - max(offset, 0)), 0)

    stored = again(node, [*rest, length(most(x.shape[first]), most(x.shape[second]))])
    return x.like(stored.tensor, [*rest, length(x.shape[first], x.shape[second])])


@rule("pixel_shuffle pixel_unshuffle")
def shuffle_pixels(node: Op, x: Padded, factor: int) -> Padded:
    """pixel_shuffle(x: [4, h, w], 2) -> the same at the bounds, of which [1, 2h, 2w] count"""
    *batch, channels, height, width = x.shape
    if isinstance(channels, Size):
        node.refuse("its channels vary")
    if node.name == "pixel_shuffle":
        return again(node, [*batch, channels // factor**2, height * factor, width * factor])
    height, width = height // factor, width // factor
    x = x.assuming([*batch, channels, height * factor, width * factor])
    return again(node, [*batch, channels * factor**2, height, width], x)
