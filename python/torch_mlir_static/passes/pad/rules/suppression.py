"""Non-maximum suppression: one step for each box that may be kept."""

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.passes.pad.rules.sorting import in_order
from torch_mlir_static.passes.pad.sizes import most
from torch_mlir_static.passes.pad.values import Op, Padded, Scalar, as_tensor
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, cat

MAX_STEPS = 4096
_MAX_PAIRS = 1 << 22
"""Up to this many pairs of boxes are compared at once; past it, each kept box with the rest."""


@rule("torchvision.nms", dialect="", scalars=True)
def suppress(node: Op, boxes: Padded, scores: Padded, threshold: Scalar) -> Padded:
    """nms(boxes, scores) -> again and again: keep the best box left, drop those that it overlaps"""
    scope, size = boxes.scope, most(scores.shape[0])
    name, read = scope.new_name(), _most_read(node.op.result)
    bound = min(size, scope.bounds.get(name, size))
    steps = min(bound, read or size)
    if steps > MAX_STEPS:
        node.refuse(f"it may keep {steps:,} boxes: bound {name!r} to at most {MAX_STEPS:,}")
    order = in_order(scores, 0, descending=True)[1].tensor.to(INDEX)
    ranked = take(boxes.assuming((*scores.shape, 4)).tensor, 0, order)
    limit, places = as_tensor(scope, threshold, ranked.dtype), scope.iota(size)

    def spared(rows: Tensor) -> Tensor:
        is_spared = ~(_overlaps(take(ranked, 0, rows), ranked) > limit)
        return (is_spared & (places > rows.unsqueeze(1))).to(INDEX)

    table = spared(places) if size * size <= _MAX_PAIRS else None
    left, found, kept = scope.mask(scores.shape, [0]).to(INDEX).reshape(1, size), [], []
    for _ in range(steps):
        is_any, best = left.max(1)
        found.append(is_any)
        kept.append(best := best.to(INDEX))
        left *= spared(best) if table is None else take(table, 0, best)
    if bound < min(size, read or size):
        scope.require(scope.truth(left.max(1)[0] < 1))
    count = scope.symbol(name, cat(found, 0).sum(0), 0, steps)
    return boxes.like(take(order, 0, cat(kept, 0)).to(node.result.dtype), [count])


def _overlaps(some: Tensor, others: Tensor) -> Tensor:
    """Intersection over union, for each of `some` with each of `others`."""
    some, others = some.unsqueeze(1), others.unsqueeze(0)
    (low, high), (other_low, other_high) = (
        (x.slice(2, 0, 2), x.slice(2, 2, 4)) for x in (some, others)
    )
    sides = high.binary("minimum", other_high) - low.binary("maximum", other_low)
    shared = _area(sides.binary("maximum", 0))
    return shared / (_area(high - low) + _area(other_high - other_low) - shared)


def _area(sides: Tensor) -> Tensor:
    return (sides.slice(2, 0, 1) * sides.slice(2, 1, 2)).reshape(*sides.shape[:2])


def _most_read(kept: ir.Value) -> int | None:
    """`k`, if all that is read is `kept[:k]`."""
    stops = []
    for user in (use.owner for use in kept.uses):
        if ops.name_of(user) != "aten.slice.Tensor":
            return None
        try:
            start, stop = map(ops.constant, list(user.operands)[2:4])
        except ops.NotConstantError:
            return None
        if stop is None or min(start or 0, stop) < 0:
            return None
        stops.append(stop)
    return max(stops, default=None)
