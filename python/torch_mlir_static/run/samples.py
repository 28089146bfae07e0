"""The inputs that `verify` runs on: the caller's, or seeded ones that suit the model."""

import itertools
import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.program import Port
from torch_mlir_static.run.signature import Slot
from torch_mlir_static.support.arrays import Array


def given(inputs: Any, names: Sequence[str]) -> list[Any]:
    """One value for each of `names`, from a `.npz` path, a mapping, a sequence or one array."""
    if isinstance(inputs, str | os.PathLike):
        inputs = read_npz(inputs)
    if not isinstance(inputs, Mapping):
        return list(inputs) if isinstance(inputs, tuple | list) else [inputs]
    by_position = {
        key: name for n, name in enumerate(names) for key in (n, str(n), f"arr_{n}", name)
    }
    known = f"the inputs are {', '.join(map(repr, names))}"
    if unknown := [key for key in inputs if key not in by_position]:
        raise InputError(f"the model has no input {unknown[0]!r}; {known}")
    values = {by_position[key]: value for key, value in inputs.items()}
    if missing := [name for name in names if name not in values]:
        raise InputError(f"no value is given for the input {missing[0]!r}; {known}")
    return [values[name] for name in names]


def of_call(args: Sequence[Any], kwargs: Mapping[str, Any], names: Sequence[str]) -> list[Any]:
    """One value for each of `names`, from arguments by position and by name."""
    if not kwargs:
        return given(args[0], names) if len(args) == 1 and isinstance(args[0], Mapping) else [*args]
    if twice := [name for name in names[: len(args)] if name in kwargs]:
        raise InputError(f"the input {twice[0]!r} is given twice")
    return given({**dict(enumerate(args)), **kwargs}, names)


def pins_of(path: str | os.PathLike[str]) -> Pins:
    """The shapes in a `.npz` file, by input name or, for `arr_0` and so on, by position."""
    arrays = read_npz(path).items()
    # A 0-d array needs no pin, and may stand for an input that is no tensor.
    return Pins({re.sub(r"^arr_(?=\d+$)", "", key): x.shape for key, x in arrays if np.ndim(x)})


def read_npz(path: str | os.PathLike[str]) -> dict[str, Array]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            if not zipfile.is_zipfile(file):
                raise InputError(f"{path} is not a .npz file; write one with numpy.savez")
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    for name, array in arrays.items():
        if getattr(array, "dtype", None) == "V2":  # NumPy saves bfloat16 as two bytes of no type.
            arrays[name] = array.view(np.dtype("bfloat16"))
    return arrays


def resized(example: Array, shape: Sequence[int | None] | None) -> Array:
    """`example`, cut or repeated to each size in `shape`.

    Repeated floats shrink a little, since equal ones leave the indices of a sort or a maximum open.
    Whole numbers stay, which may be a mask.
    """
    own = tuple(map(slice, example.shape))
    for axis, size in enumerate(shape or ()):
        if size is not None and example.shape[axis] not in (size, 0):
            example = example.take(range(size), axis, mode="wrap")
    if example.dtype.kind in "iub" or np.array_equal(example, example.real.astype(float).round()):
        return example
    scales = np.random.default_rng(0).uniform(0.8, 1, example.shape)
    scales[own] = 1
    return np.asarray(example * scales).astype(example.dtype)


def hostile(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Padding that spoils any result that depends on it."""
    values: list[Any] = [np.nan, np.inf, -np.inf, 6e4, -6e4]
    if dtype.kind in "iu":
        values = [np.iinfo(dtype).max, np.iinfo(dtype).min, np.iinfo(dtype).max // 3]
    return np.resize(np.array(values).astype(dtype), shape)


@dataclass(frozen=True)
class _Recipe:
    free_size: int
    """The size of each dim that was left free."""
    positive: bool
    """Whether floats lie in (0, 1), for models that take roots or logarithms."""
    bound: int
    """Token ids and other integers are below this."""
    token_types: int


def seeded(
    specs: Sequence[Port], ports: Sequence[Slot], seed: int, cautious: bool
) -> Iterator[list[Array]]:
    """Ever tamer sets of inputs, for the caller to take the first that the model accepts.

    `cautious` is for a model that may read out of bounds rather than refuse an index.
    """
    bounds = (2, 1) if cautious else (1000, 64, 8, 2, 1)
    seen = set()
    for options in itertools.product((8, 32, 1), (False, True), bounds, (2 - cautious, 1)):
        arrays = [
            _sample(spec, port, _Recipe(*options), np.random.default_rng([seed, position]))
            for position, (spec, port) in enumerate(zip(specs, ports, strict=True))
        ]
        key = hash(tuple(array.tobytes() for array in arrays))
        if key not in seen:
            seen.add(key)
            yield arrays


def _sample(spec: Port, port: Slot, recipe: _Recipe, rng: np.random.Generator) -> Array:
    if port.shape is None:
        raise InputError(f"the rank of the input {spec.name!r} is unknown; pass inputs to verify")
    shape = tuple(recipe.free_size if size is None else size for size in port.shape)
    dtype, name = np.dtype(spec.dtype or port.dtype.name), spec.name.lower()
    values: Any
    if "mask" in name and shape:
        values = np.ones(shape)
        values[..., shape[-1] - shape[-1] // 4 :] = 0  # Padding, as a tokenizer adds it.
    elif dtype.kind == "b":
        values = rng.integers(0, 2, shape)
    elif dtype.kind not in "iu":
        values = rng.uniform(0.1, 0.9, shape) if recipe.positive else rng.standard_normal(shape)
    elif "type" in name or "segment" in name:
        values = rng.integers(0, recipe.token_types, shape)
    elif "position" in name and shape:
        values = np.broadcast_to(np.arange(shape[-1]) % recipe.bound, shape)
    else:
        # Zero comes last, since the input may be a divisor or a length.
        bound = min(recipe.bound, np.iinfo(dtype).max + 1)
        values = rng.integers(min(1, bound - 1), bound, shape)
    return np.array(values, order="C").astype(dtype)
