"""Puts back what running a model has changed in the caller's objects."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.guards.guard import MISSING

CONTAINERS = (dict, list, set, deque)


@dataclass(frozen=True, eq=False)
class Binding:
    """One entry of a dict, or one attribute of anything else."""

    owner: Any
    name: str

    def get(self) -> Any:
        if isinstance(self.owner, dict):
            return self.owner.get(self.name, MISSING)
        return getattr(self.owner, self.name, MISSING)

    def set(self, value: Any) -> None:
        if isinstance(self.owner, dict):
            self.owner[self.name] = value
        elif value is MISSING:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, value)


def is_cached_function(value: Any) -> bool:
    """Whether `value` comes from `functools.cache` or `lru_cache`."""
    return hasattr(type(value), "cache_clear") and hasattr(type(value), "cache_info")


class Snapshot:
    """The contents of some containers, tensors, arrays, bindings and cached functions."""

    def __init__(self, holders: Iterable[Any] = ()) -> None:
        self._saved: dict[int, tuple[Any, Any]] = {}
        for holder in holders:
            self.add(holder)

    def add(self, holder: Any) -> None:
        if id(holder) not in self._saved:
            self._saved[id(holder)] = holder, _contents(holder)

    def holders(self) -> list[Any]:
        return [holder for holder, _ in self._saved.values()]

    def original(self, holder: Any) -> Any:
        return self._saved[id(holder)][1]

    def has_changed(self) -> bool:
        """Whether a container or a binding holds other objects than it did."""
        return any(
            holder.get() is not saved
            if isinstance(holder, Binding)
            else isinstance(holder, CONTAINERS) and _identities(holder) != _identities(saved)
            for holder, saved in self._saved.values()
        )

    def restore(self) -> None:
        for holder, saved in reversed(self._saved.values()):  # The oldest record has the last word.
            _put_back(holder, saved)


def _contents(holder: Any) -> Any:
    if isinstance(holder, torch.Tensor):
        with internals.untraced():
            return holder.detach().clone()
    if isinstance(holder, np.ndarray):
        return holder.copy()
    if isinstance(holder, Binding):
        return holder.get()
    if is_cached_function(holder):
        return holder.cache_info().misses
    return dict(holder) if isinstance(holder, dict) else list(holder)


def _put_back(holder: Any, saved: Any) -> None:
    if isinstance(holder, torch.Tensor):
        with internals.untraced():
            holder.data.copy_(saved)
    elif isinstance(holder, np.ndarray):
        if holder.tobytes() != saved.tobytes():
            holder[...] = saved
    elif isinstance(holder, Binding):
        if holder.get() is not saved:
            holder.set(saved)
    elif is_cached_function(holder):
        if holder.cache_info().misses != saved:  # A new entry may be a tensor without data.
            holder.cache_clear()
    elif _identities(holder) != _identities(saved):
        holder.clear()
        (holder.extend if isinstance(holder, list | deque) else holder.update)(saved)


def _identities(container: Any) -> list[int]:
    items = [*container, *container.values()] if isinstance(container, dict) else container
    return list(map(id, items))
