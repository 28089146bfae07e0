"""Copies between tensors and NumPy arrays, for the dtypes that only ml_dtypes knows too."""

from importlib import import_module
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def to_bytes(tensor: torch.Tensor) -> NDArray[np.uint8]:
    """A copy of the elements in row-major order."""
    copy = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu").copy_(tensor.detach())
    return copy.reshape(-1).view(torch.uint8).numpy()


def shared_bytes(tensor: torch.Tensor) -> NDArray[np.uint8]:
    """`to_bytes`, without a copy where the elements lie in memory that way."""
    data = tensor.detach()
    is_plain = type(data) is torch.Tensor and data.is_cpu and not (data.is_conj() or data.is_neg())
    if not (is_plain and data.is_contiguous()) or data.data_ptr() % data.element_size():
        return to_bytes(data)
    # `numpy()` would forbid the caller to resize the tensor from then on.
    return np.from_dlpack(data.as_strided([data.numel()], [1]).view(torch.uint8)).view(np.uint8)


def numpy_dtype(dtype: torch.dtype) -> Any:
    name = dtype_name(dtype)
    # ml_dtypes is slow to import.
    return getattr(np, name, None) or getattr(import_module("ml_dtypes"), name)


def to_array(tensor: torch.Tensor) -> NDArray[Any]:
    array: NDArray[Any] = to_bytes(tensor).view(numpy_dtype(tensor.dtype))
    return array.reshape(tuple(tensor.shape))


def to_tensor(array: NDArray[Any]) -> torch.Tensor:
    tensor = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="cpu")
    tensor.reshape(-1).view(torch.uint8).numpy().view(array.dtype)[:] = array.reshape(-1)
    return tensor
