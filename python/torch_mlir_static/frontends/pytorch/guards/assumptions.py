"""The guards and the folds that follow from a trace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch import frames, internals
from torch_mlir_static.frontends.pytorch.guards import spot_checks
from torch_mlir_static.frontends.pytorch.guards.code import CALL, code_guards
from torch_mlir_static.frontends.pytorch.trace import attributes
from torch_mlir_static.frontends.pytorch.trace.record import Condition, Trace
from torch_mlir_static.frontends.pytorch.trace.variables import Place
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.constraints import constraint
from torch_mlir_static.guards.expressions import COMPARING, IS, Expr, Op, make
from torch_mlir_static.guards.guard import MISSING, show
from torch_mlir_static.program import Fold

_LISTED_ELEMENTS = 64

_VALUES = Op("{0}.tolist()", "{0}.tolist()")
_LEADING = Op("{0}.flatten()[:{1}]", "{0}.detach().flatten()[:{1}].tolist()")
_EQUAL = Op("{0} == {1}", "{2}({0}, {1})", COMPARING)
_DTYPE = Op("{0}.dtype", "{0}.dtype")


def size_guards(trace: Trace) -> list[Guard]:
    """What the trace assumed of the free dims."""
    return [_size_guard(condition, trace.free_sizes) for condition in trace.on_sizes]


def _size_guard(condition: Condition, sizes: Mapping[str, Expr]) -> Guard:
    return constraint(condition.text, sizes.get, frames.place(condition.origin), condition.message)


def model_guards(trace: Trace) -> Iterator[Guard]:
    """What the trace assumed of the model's attributes, buffers and weights."""
    yield from _with_shortcut(trace.objects.guards)
    read = {id(tensor): origin for use, origin in reversed(trace.uses) for tensor in use.sources}
    weights = []
    for key, (tensor, first_use) in trace.frozen.items():
        for place in trace.objects.tensors.get(key, ()):
            if key in read:
                yield from _value_guards(tensor, place, frames.place(read[key]))
            else:
                weights.append((tensor, place, frames.place(first_use)))
    yield from _frozen_guards(weights)
    yield from code_guards(trace.objects.methods)


def _frozen_guards(weights: Sequence[tuple[torch.Tensor, Place, str]]) -> Iterator[Guard]:
    """The guards of each tensor, at a place and with the source of its first use."""
    tensors = {id(tensor): tensor for tensor, _, _ in weights}
    checked = spot_checks.choose(list(tensors.values()))
    ordinary = {key: tensor for key, tensor in tensors.items() if _is_ordinary(tensor)}
    shortcut = (
        Expr(CALL, (internals.tensors_unchanged(tuple(ordinary.values()), checked),)),
        Expr(
            CALL,
            (
                spot_checks.unchanged(
                    [(x, checked[k]) for k, x in ordinary.items() if k in checked]
                ),
            ),
        ),
        *_in_place([Expr(IS, (place.reading, tensor)) for tensor, place, _ in weights]),
    )
    for tensor, place, source in weights:
        for guard in _weight_guards(tensor, place, source, checked.get(id(tensor), 0)):
            yield replace(guard, shortcut=shortcut) if id(tensor) in ordinary else guard


def _is_ordinary(tensor: torch.Tensor) -> bool:
    return type(tensor) in (torch.Tensor, torch.nn.Parameter) and not tensor.is_inference()


def _with_shortcut(guards: Sequence[Guard]) -> Iterator[Guard]:
    shortcut = _in_place([guard.condition for guard in guards if _holders(guard.condition)])
    for guard in guards:
        yield replace(guard, shortcut=shortcut) if _holders(guard.condition) else guard


def _in_place(conditions: Sequence[Any]) -> tuple[Expr, ...]:
    """`conditions`, with one test of their dicts for all those that only look into dicts."""
    holders = {id(holder): holder for condition in conditions for holder in _holders(condition)}
    untouched = Expr(CALL, (internals.dicts_unchanged(list(holders.values())),))
    return untouched, *(rest for condition in conditions for rest in _beyond_dicts(condition))


def _beyond_dicts(condition: Any) -> list[Expr]:
    """What is left to test of `condition` while nothing is stored in its holders."""
    if not _holders(condition):
        return [condition]
    reading, *others = condition.operands
    if not attributes.lacking(reading) or attributes.inherited(reading) is MISSING:
        return []
    return [Expr(condition.op, (attributes.inherited(reading), *others))]


def _holders(condition: Any) -> Sequence[dict[Any, Any]]:
    """Dicts, if any, that `condition` need not read as long as nothing is stored in them."""
    reading, expected, *_ = condition.operands
    if not isinstance(reading, Expr):
        return ()
    holder = reading.operands[0]
    if reading.name == "item" and isinstance(holder, dict):
        is_busy = "__builtins__" in holder  # Globals change all the time.
        is_there = holder.get(reading.operands[1], MISSING) is expected
        return (holder,) if is_there and not is_busy else ()
    if reading.name == "keys" and type(holder) is dict:  # An OrderedDict reorders without a store.
        return (holder,) if tuple(holder) == expected else ()
    holders = attributes.lacking(reading)
    is_gone = holders and attributes.inherited(reading) is MISSING and expected is not MISSING
    return () if is_gone else holders


def _weight_guards(
    tensor: torch.Tensor, place: Place, source: str, checked: int
) -> Iterator[Guard]:
    shape, version = tuple(tensor.shape), internals.version(tensor)
    claims = {
        " is the frozen tensor": Expr(IS, (place.reading, tensor)),
        f".shape == {shape}": make("==", make("shape", place.reading), shape),
        f".dtype == {tensor.dtype}": make("==", Expr(_DTYPE, (place.reading,)), tensor.dtype),
    }
    if version is not None:
        current = Expr(internals.VERSION, (place.reading,))
        claims[f" is unchanged since version {version}"] = make("==", current, version)
    if checked:
        part = "" if checked == tensor.numel() else f"first {checked} "
        frozen = tensor.detach().flatten()[:checked].tolist()
        claims[f" keeps its {part}values"] = make(
            "same", Expr(_LEADING, (place.reading, checked)), frozen
        )
    for claim, condition in claims.items():
        yield Guard("weight", place.path, place.path + claim, source, "", condition)


def _value_guards(tensor: torch.Tensor, place: Place, source: str) -> Iterator[Guard]:
    """Values are compared, since the version misses a change made through `.data`."""
    if tensor.numel() <= _LISTED_ELEMENTS:
        shown = show(tensor.tolist())
        values = make("same", Expr(_VALUES, (place.reading,)), tensor.tolist())
    else:
        shown = f"its {tensor.numel()} frozen values"
        values = Expr(_EQUAL, (place.reading, tensor.detach().clone(), _equal))
    dtype = make("==", Expr(_DTYPE, (place.reading,)), tensor.dtype)
    for claim, condition in ((f" == {shown}", values), (f".dtype == {tensor.dtype}", dtype)):
        yield Guard("buffer", place.path, place.path + claim, source, "", condition)


def _equal(actual: torch.Tensor, expected: torch.Tensor) -> bool:
    return torch.equal(actual, expected) or (
        actual.shape == expected.shape and torch.allclose(actual, expected, 0, 0, equal_nan=True)
    )


def folds(trace: Trace) -> list[Fold]:
    """The numbers and shapes that were taken from constant tensors."""
    found = []
    for use, origin in trace.uses:
        places = (trace.objects.tensors.get(id(tensor)) for tensor in use.sources)
        names = ", ".join(dict.fromkeys(kept[0].path for kept in places if kept))
        reason = f"of the values of {names}" if names else "its operands are constants"
        found.append(Fold(use.op, replace(origin, op=use.op), _brief(use.result), reason))
    return found


def _brief(result: Any) -> str:
    if isinstance(result, tuple):
        return _brief(result[0])
    return str(list(result.shape)).replace(" ", "") if hasattr(result, "shape") else show(result)
