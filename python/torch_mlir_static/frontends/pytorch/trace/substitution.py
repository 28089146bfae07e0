"""Runs a model on other tensors than its own."""

import inspect
import threading
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

LOCK = threading.RLock()
"""Held while a model runs: PyTorch's tracing switches are global, and so are our patches."""

_SET_DATA = inspect.getattr_static(torch.Tensor, "data").__set__


class Substituting(TorchFunctionMode):
    """Hands each torch function `substitute(tensor)` in the place of `tensor`.

    The model keeps its own tensors throughout, so nothing of it has to be swapped or copied.
    """

    def __init__(self, substitute: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self._substitute = substitute
        self.assigned: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        """Each tensor whose `.data` was assigned, by its id, with its new value."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if torch.compiler.is_dynamo_compiling():  # In the body of `torch.cond` or its kin.
            return func(*args, **(kwargs or {}))
        if func == _SET_DATA:  # A trace would miss it, and eager would change the caller's tensor.
            self.map(args[0])
            self.assigned[id(args[0])] = args[0], self.map(args[1])
            return None
        return self.call(func, *self.map(args), **self.map(kwargs or {}))

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def map(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            is_assigned = id(value) in self.assigned
            return self.assigned[id(value)][1] if is_assigned else self._substitute(value)
        if isinstance(value, slice):
            return slice(*self.map((value.start, value.stop, value.step)))
        if isinstance(value, dict):
            return {key: self.map(item) for key, item in value.items()}
        if isinstance(value, list | tuple) and not isinstance(value, torch.Size):
            items = [self.map(item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        return value
