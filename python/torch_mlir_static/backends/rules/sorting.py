"""Ops that come down to a sort. Each back end's is stable, or is made so."""

from torch_mlir_static.backends.rules.scatters import MAX_COMPARISONS
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where


def _sorted(x: Tensor, dim: int, descending: bool = False) -> list[Tensor]:
    return x.emit_many("sort", (x, dim, descending), [(x.shape, x.dtype), (x.shape, "si64")])


@rule("sort.stable")
def stable_sort(
    node: Node, x: Tensor, _stable: bool | None, dim: int, descending: bool
) -> list[Tensor]:
    """sort.stable(x) -> sort(x)"""
    return _sorted(x, dim, descending)


@rule("kthvalue")
def kth_value(node: Node, x: Tensor, k: int, dim: int, _keep: bool) -> list[Tensor]:
    """kthvalue(x, k) -> sort(x)[k - 1]"""
    x = x.reshape(*x.shape or (1,))
    return [part.slice(dim, k - 1, k).reshape(*node.result.shape) for part in _sorted(x, dim)]


@rule("median median.dim")
def median(node: Node, x: Tensor, dim: int | None = None, keep: bool = False) -> list[Tensor]:
    """median(x) -> the first NaN if there is one, else kthvalue(x, (n + 1) // 2)"""
    if not x.numel:
        node.decline("its operand is empty")
    x, dim = (x, dim) if dim is not None and x.rank else (x.flatten(), 0)
    middle = (x.shape[dim] + 1) // 2
    if not x.is_float:
        return kth_value(node, x, middle, dim, keep)[: len(node.results)]
    nans = x.is_nan()
    value, place = kth_value(node, where(~nans, x, 0), middle, dim, keep)
    count, first = (part.reshape(*value.shape) for part in nans.to(INDEX).max(dim))
    found = [where(count < 1, value, float("nan")), where(count < 1, place, first)]
    return found[: len(node.results)]


@rule("sort")
def sort_by_counting(node: Node, x: Tensor, dim: int, descending: bool) -> list[Tensor]:
    """sort(x: si64) -> each element goes to the count of those that come before it"""
    if x.is_float or not x.rank or not 0 < x.numel * x.shape[dim] <= MAX_COMPARISONS:
        node.decline("it sorts floats, or takes too many comparisons")
    row, order = x.movedim(dim, -1), x.iota(x.shape[dim])
    own, others = row.unsqueeze(-1), row.unsqueeze(-2)
    is_tied = own.eq(others) & (order < order.unsqueeze(1))
    ranks = ((others > own if descending else others < own) | is_tied).to(INDEX).sum(-1)
    places = where(ranks.unsqueeze(-2).eq(order.unsqueeze(1)), order, 0).sum(-1)
    places = places.movedim(-1, dim).to("si64")
    return [x.emit("gather", x, dim, places, False), places]
