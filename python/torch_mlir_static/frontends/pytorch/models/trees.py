"""Between the arguments and results of a PyTorch model and flat arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.frontends.pytorch.models.results import Rebuild
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.evaluation import value_of

if TYPE_CHECKING:
    from torch_mlir_static.program import Arrays


class Trees:
    def __init__(self, call: Call, rebuild: Rebuild) -> None:
        shapes = [tuple(tensor.shape) for _, tensor in call.tensors]
        self._structure = Guards(guard for guard in call.guards(shapes) if guard.kind != "input")
        self._readers = [(str(reading), value_of(reading)) for reading, _ in call.tensors]
        self._rebuild = rebuild

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arrays:
        if not (result := self._structure.check(*args, **kwargs)):
            heading = "the arguments are not what the model was compiled for:"
            raise InputError("\n  ".join([heading, *map(str, result.failures)]))
        found = []
        for name, read in self._readers:
            try:
                value = read(tuple(args), kwargs)
            except (LookupError, AttributeError, TypeError):
                raise InputError(f"the input {name} is missing") from None
            if not hasattr(value, "__array__"):
                raise InputError(f"the input {name} is a {type(value).__name__}, not a tensor")
            is_tensor = isinstance(value, torch.Tensor)
            found.append(arrays.to_array(value) if is_tensor else value.__array__())
        return found

    def rebuild(self, outputs: Arrays) -> Any:
        return self._rebuild(map(arrays.to_tensor, outputs))
