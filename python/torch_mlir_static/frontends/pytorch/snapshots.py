"""Puts back what running a model has changed in the caller's objects."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch import internals

CONTAINERS = (dict, list, set, deque)


class Snapshot:
    """The contents of some containers and tensors."""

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

    def restore(self) -> None:
        for holder, saved in self._saved.values():
            if isinstance(holder, torch.Tensor):
                with internals.untraced():
                    holder.data.copy_(saved)
            elif _identities(holder) != _identities(saved):
                holder.clear()
                (holder.extend if isinstance(holder, list | deque) else holder.update)(saved)


def _contents(holder: Any) -> Any:
    if isinstance(holder, torch.Tensor):
        with internals.untraced():
            return holder.detach().clone()
    return dict(holder) if isinstance(holder, dict) else list(holder)


def _identities(container: Any) -> list[int]:
    items = [*container, *container.values()] if isinstance(container, dict) else container
    return list(map(id, items))
