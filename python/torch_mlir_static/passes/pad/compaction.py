"""Moving the elements that count to the front, with a prefix sum and gathers alone.

Both take log(n) steps on tensors of n elements. Not every back end has a scan or a scatter.
"""

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.scope import MAX_SIZE, Scope
from torch_mlir_static.passes.pad.sizes import most
from torch_mlir_static.passes.pad.values import Padded
from torch_mlir_static.rewrite.selection import scan_shifts, take
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, cat, where

_MAX_COMPARISONS = 1 << 12
"""Up to this many, comparing all with all takes fewer ops and no longer."""


def prefix_sum(scope: Scope, counts: Tensor) -> Tensor:
    """`cumsum` of a vector."""
    size = counts.numel
    if size * size <= _MAX_COMPARISONS:
        return where(scope.iota(size) <= scope.iota(size, 0, 2), counts, 0).sum(1)
    for shift in scan_shifts(size):
        counts += counts.pad(0, shift, -shift)
    return counts


def passed(scope: Scope, ends: Tensor, count: int) -> Tensor:
    """For each of the first `count` numbers, the place of the first of `ends` that is above it.

    `ends` is sorted. Where none is above, the place is its last.
    """
    numbers, size = scope.iota(count), ends.numel
    if size * count <= _MAX_COMPARISONS:
        found = (ends <= numbers.unsqueeze(1)).to(INDEX).sum(1)
    else:
        steps = scan_shifts(size)
        table = cat([ends, ends.full([(1 << len(steps)) + 1 - size], MAX_SIZE)], 0)
        found = numbers.full([count], 0)
        for step in reversed(steps):
            found = where(take(table, 0, found + (step - 1)) <= numbers, found + step, found)
    return found.binary("minimum", size - 1)


def total(ends: Tensor) -> Tensor:
    return ends.slice(0, ends.numel - 1, ends.numel)


def compact(flags: Padded, low: int = 0) -> tuple[Padded, Tensor]:
    """The flat places, at the bounds, of the true `flags`; and how many there are up to each."""
    scope = flags.scope
    ends = prefix_sum(scope, flags.to(BOOL).filled(False).flatten().to(INDEX))
    count = scope.counted(total(ends), low, most(sizes.product(flags.shape)))
    return Padded(scope, passed(scope, ends, most(count)), (count,)), ends


def true_places(mask: Padded) -> list[Padded]:
    """`nonzero(mask, as_tuple=True)`. One mask gives one size, however often it is used."""
    scope, key = mask.scope, (mask.stored.value, mask.shape)
    if key not in scope.selections:
        places, _ = compact(mask)
        found = shaping.coordinates(scope, places.tensor, mask.tensor.shape)
        scope.selections[key] = list(map(places.like, found))
    return scope.selections[key]
