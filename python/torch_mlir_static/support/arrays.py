"""Whatever a caller passes, as a NumPy array."""

from typing import Any

import ml_dtypes  # noqa: F401  (It gives NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.errors import InputError

Array = NDArray[Any]


def to_array(value: Any, what: str = "a value") -> Array:
    """A number, list, array or PyTorch tensor as a dense array, copied only where it must be."""
    if value is None:
        raise InputError(f"{what} is None, but a module needs every input, also an optional one")
    if hasattr(value, "detach"):
        value = value.detach().cpu().resolve_conj()
        if str(value.dtype) == "torch.bfloat16":  # PyTorch does not hand these to NumPy.
            value = value.float().numpy().astype(np.dtype("bfloat16"))
    try:
        array = np.asarray(value, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not an array: {error}") from None
    if array.dtype.kind in "OSU":
        raise InputError(f"{what} is not an array of numbers: it holds {array.dtype.name}")
    return array.astype(array.dtype.newbyteorder("=")) if array.dtype.byteorder == ">" else array


def with_sign_of(array: Array, dtype: np.dtype[Any]) -> Array:
    """`array` read as `dtype`, if both are integers of one width. Back ends drop the sign."""
    same_bits = array.dtype.name.removeprefix("u") == dtype.name.removeprefix("u")
    return array.view(dtype) if same_bits else array


def is_small(dtype: np.dtype[Any]) -> bool:
    """Whether it is a float of 8 bits or fewer, or an integer of 4 or fewer."""
    return dtype.itemsize == 1 and dtype.name not in ("bool", "int8", "uint8")


def to_bytes(array: Array) -> Array:
    """An array of a small type as int8: the value of each integer, or the bits of each float."""
    return array.astype(np.int8) if "int" in array.dtype.name else array.view(np.int8)


def from_bytes(array: Array, dtype: np.dtype[Any]) -> Array:
    """Undo `to_bytes`."""
    return array.astype(dtype) if "int" in dtype.name else array.view(dtype)
