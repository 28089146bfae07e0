"""Finding the place of a value in a sorted row, by halving within the row's true size."""

from typing import Any

from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.rules.indexing import checked
from torch_mlir_static.passes.pad.rules.scatters import put, scattered
from torch_mlir_static.passes.pad.sizes import most
from torch_mlir_static.passes.pad.values import Op, Padded, Scalar, as_tensor, extents
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.dtypes import result_type
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, where

_SUM, _MEAN, _MAX = range(3)


def search(rows: Padded, values: Padded, right: bool) -> Padded:
    """How many elements of its row come before each of `values`; with `right`, equal ones too."""
    scope, size = rows.scope, rows.shape[-1]
    if rows.rank > 1:
        values = values.assuming((*rows.shape[:-1], values.shape[-1]))
    dtype = result_type(rows.tensor, values.tensor)
    table, wanted = rows.tensor.to(dtype).flatten(), values.tensor.to(dtype)
    found = scope.constant(0).expand(wanted.shape)
    for step in (1 << n for n in reversed(range(most(size).bit_length()))):
        places = (found + (step - 1)).binary("minimum", most(size) - 1)
        if rows.rank > 1:
            starts = scope.iota(table.numel // most(size)) * most(size)
            places += starts.reshape(*wanted.shape[:-1], 1)
        met = take(table, 0, places)
        goes_on = ~(met > wanted if right else met >= wanted) & (found + step <= scope.tensor(size))
        found = where(goes_on, found + step, found)
    return values.like(found)


@rule("searchsorted.Tensor searchsorted.Scalar", scalars=True)
def sorted_place(
    node: Op, rows: Padded, values: Padded | Scalar, _narrow: bool, right: bool, *options: Any
) -> Padded:
    """searchsorted(row: [n], v) -> log(bound) steps, each a gather and a comparison"""
    side, sorter = options
    if sorter is not None:
        node.refuse("it has a sorter")
    if not isinstance(values, Padded):
        dtype = result_type(rows.tensor, 0 if isinstance(values, int) else 0.0)
        values = rows.like(as_tensor(rows.scope, values, dtype), ())
    return search(rows, values, right or side == "right")


@rule("bucketize.Tensor")
def bucketize(node: Op, x: Padded, edges: Padded, _narrow: bool, right: bool) -> Padded:
    """bucketize(x, edges) -> searchsorted(edges, x)"""
    return search(edges, x, right)


@rule("embedding_bag.padding_idx _embedding_bag")
def bags(node: Op, table: Padded, ids: Padded, starts: Padded, *options: Any) -> list[Padded]:
    """embedding_bag(table, ids, starts) -> zeros[searchsorted(starts, place) - 1] += table[ids]"""
    scope, (_, mode, _, factors, has_end, skipped) = table.scope, options
    if any(result.is_used for result in node.results[1:]):
        node.refuse("the results that serve its gradient are used")
    count = scope.size(starts.shape[0] - has_end)
    owners = search(starts, ids.like(scope.iota(most(ids.shape[0]))), right=True).tensor - 1
    if skipped is not None and skipped >= 0:
        owners = where(~ids.tensor.eq(skipped), owners, scope.tensor(count))
    rows = take(table.tensor, 0, checked(ids, table.shape[0], wraps=False).tensor)
    rows = rows if factors is None else rows * factors.assuming(ids.shape).tensor.unsqueeze(1)

    def zeros(width: Any) -> Padded:
        """The last row takes the ids that belong to no bag."""
        return table.like(rows.full(extents(scope, [count + 1, width]), 0), [count + 1, width])

    index, values = ids.like(owners), ids.like(rows, (*ids.shape, table.shape[1]))
    if mode == _MAX:
        index = shaping.expand(ids.like(owners.unsqueeze(1), (*ids.shape, 1)), values.shape)
        start = zeros(table.shape[1])
        found = scattered("scatter_reduce.two", start, 0, index, values, "amax", False).tensor
    else:
        found = put(zeros(table.shape[1]), [index], values, adds=True).tensor
    if mode == _MEAN:
        ones = ids.like(scope.constant(1, INDEX), ())
        found /= put(zeros(1), [index], ones, adds=True).tensor.binary("maximum", 1)
    return [table.like(found, (count, table.shape[1])), *[ids] * 3]
