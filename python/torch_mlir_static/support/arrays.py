"""Whatever a caller passes, as a NumPy array."""

from typing import Any

import ml_dtypes  # noqa: F401  (It gives NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.errors import InputError

Array = NDArray[Any]


def to_array(value: Any, what: str = "a value") -> Array:
    """A number, list, array or PyTorch tensor as a dense array, copied only where it must be."""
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
    same_bits = {array.dtype.kind, dtype.kind} == {"i", "u"} and array.itemsize == dtype.itemsize
    return array.view(dtype) if same_bits else array
