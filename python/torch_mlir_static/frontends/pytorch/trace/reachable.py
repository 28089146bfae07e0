"""Tells whether any Python object has changed that some code can get at."""

import array
import gc
import io
import operator
import random
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.frontends.pytorch.trace import variables

_LEAVES = (str, bytes, int, float, type(None), torch.Tensor, CodeType, FrameType, io.IOBase)
_MACHINERY = {"torch", "torch_mlir_static", "logging"}
_BUFFERS = (bytearray, array.array, memoryview)


class Reachable:
    """`roots` and all that they refer to, short of tensors and of installed packages' globals."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._saved: dict[int, tuple[Any, list[Any], bytes]] = {}
        pending = list(roots)
        while pending:
            value = pending.pop()
            if id(value) not in self._saved and not issubclass(type(value), _LEAVES):
                self._saved[id(value)] = value, (parts := _parts(value)), _data(value)
                pending += parts

    def opaque(self) -> str | None:
        """The type of an object whose changes cannot be seen."""
        kinds = Iterator, random.Random, np.random.Generator, np.random.RandomState, torch.Generator
        types = (type(value) for value, _, _ in self._saved.values())
        return next((each.__name__ for each in types if issubclass(each, kinds)), None)

    def has_changed(self) -> bool:
        return any(
            len(now := _parts(value)) != len(parts)
            or any(map(operator.is_not, now, parts))
            or _data(value) != data
            for value, parts, data in self._saved.values()
        )


def _parts(value: Any) -> list[Any]:
    if isinstance(value, type | ModuleType):
        members = vars(value) if variables.is_model_code(value) else {}
        own = [x for name, x in members.items() if name == "__call__" or not name.startswith("__")]
        return [*own, *(value.__bases__ if isinstance(value, type) else ())]
    if isinstance(value, FunctionType):
        file = value.__code__.co_filename
        named = () if frames.is_installed(file) else variables.named_by(value)
        held = [vars(value), value.__closure__, value.__defaults__, value.__kwdefaults__]
        return [] if frames.is_machinery(file) else [*held, *(x.binding.get() for x in named)]
    is_machinery = type(value).__module__.partition(".")[0] in _MACHINERY
    if is_machinery and not isinstance(value, torch.nn.Module):
        return []
    attributes = getattr(value, "__dict__", None)  # First: Python may make it only now.
    return [attributes, *gc.get_referents(value), *(value if isinstance(value, dict) else ())]


def _data(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return bytes(value) if isinstance(value, _BUFFERS) else b""
