"""The tensors that a model changes, and how they become inputs and outputs of its graph."""

from collections.abc import Callable, Collection
from typing import Any

import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace import weights
from torch_mlir_static.frontends.pytorch.trace.record import Trace, Update

Traced = Callable[[Any], Any]
"""Gives the trace's value for a tensor of the model."""


def updates(
    model: Traceable, trace: Trace, written: Collection[int], traced: Traced
) -> list[Update]:
    """Those of a call that has just ended. `written` has the ids of the tensors it wrote to."""
    objects = trace.objects
    replaced = [
        id(tensor)
        for tensor, values in objects.replaced()
        if any(traced(value) is not traced(tensor) for value in values)
    ]
    changed = dict.fromkeys([*written, *replaced])
    names = weights.names(model, trace) if changed else {}
    found = []
    for number, key in enumerate(key for key in trace.frozen if key in changed):
        tensor, name = trace.frozen[key][0], names.get(key, f"state_{number}")
        found.append(Update(name, tensor, objects.readers(tensor)[0], key in written))
    return sorted(found, key=lambda update: update.name)


def new_values(trace: Trace, traced: Traced) -> list[torch.Tensor]:
    """The value of each update, for a call that has just ended."""
    trace.changed_attributes = trace.objects.changed_attributes()
    values = []
    for update in trace.updates:
        value, *others = (traced(read()) for read in trace.objects.readers(update.tensor))
        if any(other is not value for other in others):
            raise InputError(
                f"the model keeps {update.name} under several names, and replaces it under one. "
                "For state, give each name a tensor of its own"
            )
        old = update.tensor
        is_alike = isinstance(value, torch.Tensor) and value.dtype == old.dtype
        if not is_alike or tuple(value.shape) != tuple(old.shape) or value.dim() != old.dim():
            raise InputError(
                f"the model replaces {update.name}, which is {_describe(old)}, with "
                f"{_describe(value)}. State must keep its shape and dtype"
            )
        is_static = all(isinstance(size, int) for size in value.shape)
        values.append(value if is_static else value.reshape(old.shape))
    return values


def make_inputs(trace: Trace) -> None:
    """Have the graph take each updated tensor as a last input, in the place of a constant."""
    graph = trace.graph.graph
    constants = graph.find_nodes(op="get_attr")
    first = next(node for node in graph.nodes if node.op != "placeholder")
    replaced = []
    for number, update in enumerate(trace.updates):
        with graph.inserting_before(first):
            placeholder = graph.placeholder(f"state_{number}")
        for node in constants:
            if getattr(trace.graph, node.target, None) is update.tensor:
                placeholder.meta = node.meta
                node.replace_all_uses_with(placeholder)
                replaced.append(node)
        del trace.frozen[id(update.tensor)]
    for node in replaced:
        graph.erase_node(node)


def _describe(value: Any) -> str:
    if not isinstance(value, torch.Tensor):
        return repr(value)
    sizes = (str(size) if isinstance(size, int) else "?" for size in value.shape)
    return f"{arrays.dtype_name(value.dtype)} [{', '.join(sizes)}]"
