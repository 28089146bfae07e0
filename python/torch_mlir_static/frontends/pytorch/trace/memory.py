"""Where a model's results depend on how its inputs lie in memory, and not only on their values."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.ir.origins import Origin

_MAY_COPY = {"contiguous", "reshape", "reshape_as", "flatten", "ravel"}
"""These give a view for some strides and a copy for others. So does a `memory_format`."""

_READ_STRIDES = {
    *("stride", "is_contiguous", "dim_order"),
    *("as_strided", "as_strided_", "as_strided_copy", "as_strided_scatter"),
}


class StrideUses:
    """Sees a model read strides, or write to a tensor that may or may not be a view."""

    def __init__(self, origin: Callable[[], Origin], weights: Container[int]) -> None:
        """`weights` has the ids of the traced tensors whose strides no input decides."""
        self._origin, self._weights = origin, weights
        self._read: Origin | None = None
        self.of_offset: Origin | None = None
        """Where the model names a place in a tensor's storage, which may begin before it."""
        self._unsure: list[tuple[torch.Tensor, int | None, Origin]] = []

    def note(self, function: Any, args: Sequence[Any], options: Any, result: Any) -> None:
        if not args or not isinstance(args[0], torch.Tensor) or id(args[0]) in self._weights:
            return
        name = getattr(function, "__name__", "").partition(".")[0]
        if _names_offset(name, args, options):
            self.of_offset = self.of_offset or self._origin()
        if name in _READ_STRIDES:
            self._read = self._read or self._origin()
        elif name in _MAY_COPY or (name == "to" and options.get("memory_format")):
            origin = self._origin()
            self._unsure += [(x, internals.version(x), origin) for x in (args[0], result)]

    def first(self) -> Origin | None:
        written = (at for x, version, at in self._unsure if internals.version(x) != version)
        return self._read or next(written, None)


def _names_offset(name: str, args: Sequence[Any], options: Any) -> bool:
    if not name.startswith("as_strided"):
        return name == "storage_offset"
    given = [*args[4 if name.endswith("scatter") else 3 :], options.get("storage_offset")]
    return any(offset is not None for offset in given)


def layout(value: Any) -> tuple[int, ...] | None:
    """The strides of a tensor that is not contiguous. An array is copied, so it has none."""
    is_plain = not isinstance(value, torch.Tensor) or value.is_contiguous()
    return None if is_plain else tuple(value.stride())


def overlap(first: Any, second: Any) -> bool:
    a, b = _addresses(first), _addresses(second)
    return max(a.start, b.start) < min(a.stop, b.stop)


def coincide(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Whether two tensors are one in all but name."""
    places = {(x.data_ptr(), x.shape, x.stride(), x.dtype) for x in (first, second)}
    return overlap(first, second) and len(places) == 1


def _addresses(tensor: Any) -> range:
    if not isinstance(tensor, torch.Tensor) or tensor.is_meta or not tensor.numel():
        return range(0)
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size())


def twins(examples: Sequence[torch.Tensor], changed: Container[int]) -> dict[int, int]:
    """The inputs that are the same tensor as an earlier one that is changed, with its position."""
    found = {}
    for index, example in enumerate(examples):
        same = [other for other, x in enumerate(examples) if coincide(example, x)]
        if any(other in changed for other in same) and same[0] != index:
            found[index] = same[0]
    return found
