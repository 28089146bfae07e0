"""The names of a model's tensors, as its `state_dict` spells them."""

import re
from collections.abc import Iterable

import torch

from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace.record import Trace


def names(model: Traceable, *traces: Trace) -> dict[int, str]:
    """A distinct name for each tensor that a trace used and can place, by the tensor's id.

    A tensor that has several, as tied weights do, gets the first.
    """
    placed = (
        (_dotted(places[0].path), trace.frozen[key][0])
        for trace in traces
        for key, places in trace.objects.tensors.items()
        if key in trace.frozen
    )
    return _distinct([*model.tensors, *placed])


def frozen_shapes(model: Traceable, *traces: Trace) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor that a trace took to be constant, by its name."""
    known = names(model, *traces)
    frozen = (item for trace in traces for item in trace.frozen.items())
    return {known[key]: tuple(tensor.shape) for key, (tensor, _) in frozen if key in known}


def _dotted(path: str) -> str:
    """`model.scales['a'][0]` is `scales.a.0`."""
    return re.sub(r"\[(['\"]?)(.*?)\1\]", r".\2", path).removeprefix("model.")


def _distinct(named: Iterable[tuple[str, torch.Tensor]]) -> dict[int, str]:
    found: dict[int, str] = {}
    taken = set()
    for name, tensor in named:
        if id(tensor) not in found:
            while name in taken:
                name += "_"
            found[id(tensor)] = name
            taken.add(name)
    return found
