"""Runs the model itself, for `verify` to compare with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.frontends.pytorch.models.results import Results
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace.record import Trace
from torch_mlir_static.frontends.pytorch.trace.snapshots import Snapshot
from torch_mlir_static.frontends.pytorch.trace.substitution import LOCK, Substituting

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from torch_mlir_static.program import Arrays


class Reference:
    """Eager, on copies of the tensors that the model changes, and with its attributes put back.

    The values of `state` may follow the inputs, and its new values follow the outputs.
    """

    def __init__(
        self, model: Traceable, traces: Sequence[Trace], state: Mapping[str, NDArray[Any]]
    ) -> None:
        self._model, self._state = model, state
        self._holders = [holder for each in traces for holder in each.objects.snapshot.holders()]
        self._updates = {update.name: update for each in traces for update in each.updates}

    def __call__(self, inputs: Arrays) -> Arrays:
        call, updates = self._model.call, self._updates
        own, given = inputs[: len(call.tensors)], inputs[len(call.tensors) :]
        devices = ("cpu" if x.is_meta else x.device for _, x in call.tensors)
        tensors = [arrays.to_tensor(x).to(to) for x, to in zip(own, devices, strict=True)]
        args, kwargs = call.with_tensors(tensors)
        with LOCK, torch.no_grad():
            copies = {id(each.tensor): each.tensor.detach().clone() for each in updates.values()}
            for name, value in zip(self._state, given or self._state.values(), strict=True):
                copies[id(updates[name].tensor)].copy_(arrays.to_tensor(value))
            snapshot = Snapshot(self._holders)
            try:
                with Substituting(lambda tensor: copies.get(id(tensor), tensor)):
                    outputs = Results(self._model.function(*args, **kwargs)).tensors
                    outputs += [updates[name].current() for name in self._state]
                    return [arrays.to_array(output) for output in outputs]
            finally:
                snapshot.restore()
