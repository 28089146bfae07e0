"""Runs the model itself, for `verify` to compare with."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.frontends.pytorch.models.results import Results
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace.record import Trace
from torch_mlir_static.frontends.pytorch.trace.snapshots import Snapshot
from torch_mlir_static.frontends.pytorch.trace.substitution import LOCK, Substituting
from torch_mlir_static.support.arrays import to_array

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from torch_mlir_static.program import Arrays


class Reference:
    """Eager, on copies of the tensors that the model changes, and with its attributes put back.

    The values of `state` may follow the inputs, and its new values follow the outputs.
    """

    def __init__(
        self,
        model: Traceable,
        traces: Sequence[Trace],
        state: Mapping[str, NDArray[Any]],
        as_pairs: bool,
    ) -> None:
        self._model, self._state, self._as_pairs = model, state, as_pairs
        self._holders = [holder for each in traces for holder in each.objects.snapshot.holders()]
        self._updates = {update.name: update for each in traces for update in each.updates}
        self._twins = traces[0].twins

    def __call__(self, inputs: Sequence[Any]) -> Arrays:
        call, updates = self._model.call, self._updates
        own, given = inputs[: len(call.tensors)], inputs[len(call.tensors) :]
        args, kwargs = call.with_tensors(self._tensors(own))
        with LOCK, torch.no_grad():
            copies = {id(each.tensor): each.tensor.detach().clone() for each in updates.values()}
            for name, value in zip(self._state, given or self._state.values(), strict=True):
                copies[id(updates[name].tensor)].copy_(arrays.to_tensor(value))
            snapshot = Snapshot(self._holders)
            try:
                with Substituting(lambda tensor: copies.get(id(tensor), tensor)):
                    outputs = Results(
                        self._model.function(*args, **kwargs), None, self._as_pairs
                    ).tensors
                    outputs += [updates[name].current() for name in self._state]
                    return [arrays.to_array(output) for output in outputs]
            finally:
                snapshot.restore()

    def _tensors(self, inputs: Sequence[Any]) -> list[torch.Tensor]:
        """Copies that lie in memory as the caller's tensors do. Arrays have lost that."""
        if all(isinstance(x, torch.Tensor) for x in inputs):
            return _copies(inputs)
        examples = [example for _, example in self._model.call.tensors]
        pairs = zip(map(to_array, inputs), examples, strict=True)
        tensors = [
            arrays.to_tensor(x).to("cpu" if like.is_meta else like.device) for x, like in pairs
        ]
        if all(map(_is_example, tensors, examples)):
            return _copies(examples)
        return [tensors[self._twins.get(index, index)] for index in range(len(tensors))]


def _is_example(tensor: torch.Tensor, example: torch.Tensor) -> bool:
    is_alike = not example.is_meta and (tensor.shape, tensor.dtype) == (
        example.shape,
        example.dtype,
    )
    return is_alike and arrays.to_bytes(tensor).tobytes() == arrays.to_bytes(example).tobytes()


def _copies(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """With the same strides, and sharing memory where the originals do."""
    detached = {id(tensor): tensor.detach() for tensor in tensors}
    return copy.deepcopy([detached[id(tensor)] for tensor in tensors])
