"""Which values of frozen tensors the guards compare, and a quick way to compare them.

A tensor's version misses writes through `.data`, fused optimizers and batch norm's statistics.
Comparing all values would cost as much as running the model, so we take small buffers whole, and
the start of some weights, which shows an update of the whole model.
"""

import ctypes
import math
from collections.abc import Callable, Sequence

import torch

_SMALL_BUFFER_BYTES = 8192
_CHECKED_WEIGHTS = 8
_CHECKED_ELEMENTS = 32


def choose(tensors: Sequence[torch.Tensor]) -> dict[int, int]:
    """How many leading elements to compare, by the id of each chosen tensor."""
    dense = [x for x in tensors if x.is_cpu and x.is_contiguous() and x.numel()]
    whole = {id(x): x.numel() for x in dense if _is_small_buffer(x)}
    weights = [x for x in dense if id(x) not in whole]
    if len(weights) > _CHECKED_WEIGHTS:
        weights = [x for x in weights if x.requires_grad] or weights
    step = math.ceil(len(weights) / _CHECKED_WEIGHTS) or 1
    return whole | {id(x): min(x.numel(), _CHECKED_ELEMENTS) for x in weights[::-step]}


def _is_small_buffer(tensor: torch.Tensor) -> bool:
    return not isinstance(tensor, torch.nn.Parameter) and tensor.nbytes <= _SMALL_BUFFER_BYTES


def unchanged(checks: Sequence[tuple[torch.Tensor, int]]) -> Callable[[], bool]:
    """A quick test that each tensor keeps its memory, and the bytes of that many elements."""
    tensors, address = [tensor for tensor, _ in checks], torch.Tensor.data_ptr
    addresses = list(map(address, tensors))
    # Not `tensor.numpy()`, after which the caller could no longer resize the storage.
    windows = [
        memoryview((ctypes.c_char * (count * tensor.element_size())).from_address(address(tensor)))
        for tensor, count in checks
    ]
    contents = b"".join(windows)
    # The addresses come first: a window may only be read while its tensor still owns the memory.
    return lambda: list(map(address, tensors)) == addresses and b"".join(windows) == contents
