"""Tells the caller of what a model does besides computing its results."""

import warnings
from collections.abc import Sequence

import torch
from torch import fx

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace.record import Trace

_LISTED = 3


def check(model: Traceable, trace: Trace, carries_state: bool) -> None:
    """Warn of lost updates and of training mode. Refuse an update that the trace missed."""
    _refuse_shared_updates(trace)
    updated = [_name(trace, update.tensor) for update in trace.updates if not carries_state]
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


def _refuse_shared_updates(trace: Trace) -> None:
    """A trace takes the model's tensors to be apart, so a write to one never reaches another."""
    used = [*(x for x, _ in trace.frozen.values()), *(update.tensor for update in trace.updates)]
    for changed in (update.tensor for update in trace.updates if update.is_in_place):
        for other in used:
            if other is not changed and _overlap(changed, other):
                raise InputError(
                    f"the model updates {_name(trace, changed)} in place, and uses "
                    f"{_name(trace, other)}, which shares its memory. Keep one of the two, and "
                    "take the other as a view of it in forward"
                )


def _overlap(first: torch.Tensor, second: torch.Tensor) -> bool:
    a, b = _addresses(first), _addresses(second)
    return max(a.start, b.start) < min(a.stop, b.stop)


def _addresses(tensor: torch.Tensor) -> range:
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    length = (last + 1) * tensor.element_size() if tensor.numel() else 0
    return range(tensor.data_ptr(), tensor.data_ptr() + length)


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
