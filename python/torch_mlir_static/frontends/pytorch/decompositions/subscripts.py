"""`cache[:, position] = x`. PyTorch reads such an index in C++, where it must have a value."""

from typing import Any

import torch
from torch import Tensor


def set_item(tensor: Tensor, index: Any, value: Any) -> None:
    """A position that varies becomes `index_select`, a write to that row, and `index_copy_`."""
    parts = [_read(part) for part in (index if isinstance(index, tuple) else [index])]
    place = next((n for n, part in enumerate(parts) if isinstance(part, torch.SymInt)), None)
    if place is None:
        tensor[tuple(parts) if isinstance(index, tuple) else parts[0]] = value
        return
    before, after = parts[:place], parts[place + 1 :]
    dim = sum(map(_dims_taken, before))
    if any(part is ... for part in before):
        dim = tensor.dim() - 1 - sum(map(_dims_taken, after))
    position = torch.full((1,), parts[place], dtype=torch.int64)
    position = torch.where(position < 0, position + tensor.shape[dim], position)
    row = tensor.index_select(dim, position)
    set_item(row, (*before, 0, *after), value)
    tensor.index_copy_(dim, position, row)


def _read(part: Any) -> Any:
    """With numbers in the place of 0-d integer tensors."""
    if isinstance(part, slice):
        return slice(*map(_read, (part.start, part.stop, part.step)))
    is_scalar = isinstance(part, Tensor) and not part.dim()
    return part.item() if is_scalar and part.dtype in (torch.int32, torch.int64) else part


def _dims_taken(part: Any) -> int:
    if isinstance(part, Tensor) and part.dtype in (torch.bool, torch.uint8):
        return part.dim()
    return int(not (part is None or isinstance(part, bool)))
