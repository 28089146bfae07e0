"""Tells the caller of what a model does besides computing its results."""

import warnings
from collections.abc import Sequence

import torch
from torch import fx

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace import memory
from torch_mlir_static.frontends.pytorch.trace.record import Trace

_LISTED = 3


def check(model: Traceable, trace: Trace, carries_state: bool) -> None:
    """Warn of lost updates and of training mode. Refuse an update that the trace missed."""
    _refuse_shared_updates(model, trace)
    lost = set() if carries_state else {id(update.tensor) for update in trace.updates}
    updated = [_name(trace, tensor) for key, (tensor, _) in trace.frozen.items() if key in lost]
    advice = "pass state=True (--state) to carry it from call to call"
    if not updated:
        advice = "return what you need, or keep it in a buffer and pass state=True (--state)"
    updated += [f"its input {model.inputs[index].name}" for index in trace.changed_inputs]
    if trace.changed_attributes:
        _warn(
            f"the model changes {_listed(trace.changed_attributes)}, but only a tensor can be "
            "state, so each call starts from the present value. Keep it in a buffer"
        )
    training = [
        guard.path
        for guard in trace.objects.guards
        if guard.path.endswith(".training") and guard.sides[0] is True
    ]
    if updated:
        advice = f"call model.eval() first, or {advice}" if training else advice
        _warn(
            f"the model updates {_listed(updated)} in place. The compiled module gives the "
            f"results of one call and drops the update: {advice}"
        )
    elif training and any(map(_is_random, trace.graph.graph.nodes)):
        _warn(
            "the model is in training mode and draws random numbers, as dropout does. "
            "For inference, call model.eval() first"
        )


def _refuse_shared_updates(model: Traceable, trace: Trace) -> None:
    """A trace takes all tensors to be apart, so a write to one never reaches another."""
    examples = [(f"its input {reading}", x) for reading, x in model.call.tensors]
    inputs = {index: pair for index, pair in enumerate(examples) if index not in trace.twins}
    kept = {id(x): x for x, _ in trace.frozen.values()} | {
        id(u.tensor): u.tensor for u in trace.updates
    }
    own = {key: (_name(trace, tensor), tensor) for key, tensor in kept.items()}
    written = [own[id(update.tensor)] for update in trace.updates if update.is_in_place]
    for changed in (*written, *(inputs[k] for k in trace.changed_inputs if k in inputs)):
        for other in (*own.values(), *inputs.values()):
            if other is not changed and memory.overlap(changed[1], other[1]):
                raise InputError(
                    f"the model updates {changed[0]} in place, and uses {other[0]}, which shares "
                    "its memory. Keep one of the two, and take the other as a view of it in forward"
                )


def _is_random(node: fx.Node) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())


def _name(trace: Trace, tensor: torch.Tensor) -> str:
    places = trace.objects.tensors.get(id(tensor))
    return places[0].path if places else "a tensor"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + (f" and {more} more" if more > 0 else "")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
