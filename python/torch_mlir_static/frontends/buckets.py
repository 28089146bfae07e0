"""Lists of sizes in `dims` and `max_dims`, each choice from which is one bucket."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.sizes import checked_bound, checked_size

MAX_BUCKETS = 256


def expand(shapes: Any, dims: Any, max_dims: Any) -> dict[str, Pins]:
    """The pins of each bucket, smallest first, by the end of its name: `_seq32`.

    Without any list, there is one, whose key is empty.
    """
    lists = _lists(dims, lambda name, size: checked_size(f"dim {name!r}", size))
    bucketed = frozenset(lists)
    lists |= _lists(max_dims, checked_bound)
    if (count := math.prod(map(len, lists.values()))) > MAX_BUCKETS:
        raise InputError(f"these lists make {count} buckets, and the limit is {MAX_BUCKETS}")
    found = {}
    for sizes in itertools.product(*lists.values()):
        chosen = dict(zip(lists, sizes, strict=True))
        suffix = "".join(f"_{name}{size}" for name, size in chosen.items())
        found[suffix] = Pins(shapes, _with(dims, chosen), _with(max_dims, chosen), bucketed)
    return found


def _lists(sizes: Any, checked: Callable[[str, Any], int]) -> dict[str, list[int]]:
    lists = {}
    for name, given in sizes.items() if isinstance(sizes, Mapping) else ():
        is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
        if is_list and getattr(given, "ndim", 1) != 0:
            values = list(itertools.islice(given, MAX_BUCKETS + 1))
            if not values:
                raise InputError(f"dim {name!r}: the list of sizes is empty")
            if len(values) > MAX_BUCKETS:
                raise InputError(f"dim {name!r} has more sizes than the limit of {MAX_BUCKETS}")
            lists[name] = sorted({checked(name, size) for size in values})
    return lists


def _with(sizes: Any, chosen: Mapping[str, int]) -> Any:
    if not isinstance(sizes, Mapping):
        return sizes
    return {name: chosen.get(name, size) for name, size in sizes.items()}
