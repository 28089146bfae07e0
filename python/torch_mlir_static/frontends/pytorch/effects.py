"""Tells the caller of what a model does besides computing its results."""

import warnings
from collections.abc import Sequence

import torch
from torch import fx

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch.subject import Subject
from torch_mlir_static.frontends.pytorch.tracing import Trace

_LISTED = 3


def check(subject: Subject, trace: Trace) -> None:
    """Warn of in-place updates and of training mode. Refuse an update that the trace missed."""
    _refuse_shared_updates(trace)
    updated = [_name(trace, tensor) for tensor in trace.changed_state]
    updated += [f"its input {subject.inputs[index].name}" for index in trace.changed_inputs]
    training = [
        guard.path
        for guard in trace.state.guards
        if guard.path.endswith(".training") and guard.sides[0] is True
    ]
    if updated:
        advice = "call model.eval() first" if training else "return what you need"
        _warn(
            f"the model updates {_listed(updated)} in place. The compiled module gives the "
            f"results of one call and keeps no state: {advice}"
        )
    elif training and any(map(_is_random, trace.graph.graph.nodes)):
        _warn(
            "the model is in training mode and draws random numbers, as dropout does. "
            "For inference, call model.eval() first"
        )


def _refuse_shared_updates(trace: Trace) -> None:
    """A trace takes the model's tensors to be apart, so a write to one never reaches another."""
    for changed in trace.changed_state:
        for other, _ in trace.frozen.values():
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
    places = trace.state.tensors.get(id(tensor))
    return places[0].path if places else "a tensor"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + (f" and {more} more" if more > 0 else "")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
