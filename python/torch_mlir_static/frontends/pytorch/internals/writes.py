"""Tells whether a tensor's memory has been written since it was last looked at.

PyTorch's version counter misses writes through `.data` and those in inference mode. Its
copy-on-write flag does not: whoever asks for writable memory clears it. We set the flag by making
a lazy clone and dropping that at once, so nothing is ever copied.
"""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import torch

from torch_mlir_static.frontends.pytorch.internals.failing import loud

_MARKS: WeakKeyDictionary[torch.UntypedStorage, object | None] = WeakKeyDictionary()
"""A new object for each time that the flag was set. None for memory that cannot have the flag."""
_OWN_USES = 2
"""The tensor and the storage's Python object."""


@loud
def stamp(tensor: torch.Tensor) -> Hashable | None:
    """Equal to an earlier stamp only if the values are the same. None if that cannot be told."""
    storage = tensor.untyped_storage()
    if not torch._C._is_cow_tensor(tensor) and _MARKS.get(storage, True):  # type: ignore[attr-defined]
        # A NumPy view, which makes a storage not resizable, would write without asking.
        if not storage.resizable() and torch._C._storage_Use_Count(storage._cdata) > _OWN_USES:
            return None
        try:
            torch._lazy_clone(tensor.detach())
            _MARKS[storage] = object()
        except RuntimeError:  # The memory is not PyTorch's: a mapped file, or NumPy's.
            _MARKS[storage] = None
    mark = _MARKS.get(storage)
    return mark and (mark, tensor.storage_offset(), tensor.is_conj(), tensor.is_neg())


@loud
def address(tensor: torch.Tensor) -> int:
    """Where the tensor's storage starts. `data_ptr` would count as a write."""
    return int(torch._C._data_address(tensor))  # type: ignore[attr-defined]
