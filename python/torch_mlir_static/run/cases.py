"""The calls that `verify` makes, and the outputs that each should give."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from torch_mlir_static.errors import Error, GuardError, InputError
from torch_mlir_static.frontends.pins import filled
from torch_mlir_static.guards.derived import with_shapes
from torch_mlir_static.program import Bound, Entry
from torch_mlir_static.run import samples
from torch_mlir_static.run.convention import Convention
from torch_mlir_static.support.arrays import Array, to_array

_SIZES_BETWEEN = 3


@dataclass(frozen=True)
class Case:
    inputs: list[Array]
    state: Mapping[str, Array]
    wanted: list[Array] | None
    """The outputs and then, from the source model, the new state. None if there is no reference."""
    detail: str = ""
    """What tells this case from the others, in words."""


def cases(convention: Convention, inputs: Any, expected: Any, seed: int) -> tuple[list[Case], str]:
    """The cases, and where their inputs are from."""
    entry = convention.entry
    if inputs is not None:
        origin = str(inputs) if isinstance(inputs, str | os.PathLike) else "the given inputs"
        values = samples.given(inputs, [port.name for port in entry.inputs])
        found = [_case(entry, convention.accept(values), origin, expected, values)]
    elif expected is not None:
        if entry.examples is None:
            raise InputError("expected outputs need the inputs that give them")
        origin = "the example inputs"
        found = [_case(entry, convention.accept(entry.examples), origin, expected)]
    else:
        origin = f"seeded inputs (seed {seed})" if entry.examples is None else "the example inputs"
        found = _at_each_size(convention, seed)
    return [*found, *_second_call(entry, found[-1])] if expected is None else found, origin


def _at_each_size(convention: Convention, seed: int) -> list[Case]:
    """A size that the source model refuses is left out."""
    found, refusals = [], []
    for sizes in _sizes_to_try(convention, seed):
        try:
            case = _at_size(convention, sizes, seed)
        except Error as error:
            refusals.append(error)
        else:
            found.append(replace(case, detail=" ".join(f"{k}={n}" for k, n in sizes.items())))
    if not found:
        raise refusals[-1]
    return found


def _sizes_to_try(convention: Convention, seed: int) -> list[dict[str, int]]:
    """The least, some between, those of the examples, and the bounds."""
    bounds, examples = convention.entry.bounds, convention.entry.examples
    rng = np.random.default_rng(seed)

    def between(bound: Bound, third: int) -> int:
        share = (third + rng.random()) / _SIZES_BETWEEN
        return min(bound.most, bound.least + 1 + int(share * (bound.most - bound.least - 1)))

    tries = [{name: bound.least for name, bound in bounds.items()}]
    tries += [
        {name: between(bounds[name], (n + k) % _SIZES_BETWEEN) for k, name in enumerate(bounds)}
        for n in range(_SIZES_BETWEEN)
    ]
    with suppress(GuardError):  # They may be larger than this bucket.
        tries += [convention.dims.sizes([x.shape for x in examples])] if examples else []
    tries.append({name: bound.most for name, bound in bounds.items()})
    return [dict(sizes) for sizes in sorted({tuple(sorted(sizes.items())) for sizes in tries})]


def _at_size(convention: Convention, sizes: Mapping[str, int], seed: int) -> Case:
    entry = convention.entry
    slots = [
        replace(slot, shape=convention.dims.shape(port, sizes)) if port.free_dims else slot
        for port, slot in zip(entry.inputs, convention.inputs, strict=True)
    ]
    with_shapes(entry.guards, [filled(port, sizes) for port in entry.inputs])
    if entry.examples is not None:
        pairs = list(zip(entry.examples, slots, strict=True))
        arrays = [samples.resized(example, slot.shape) for example, slot in pairs]
        try:
            return _case(entry, convention.accept(arrays), "the example inputs")
        except InputError:
            if all(slot.fits(example.shape) for example, slot in pairs):
                raise
    return _seeded(entry, samples.seeded(entry.inputs, slots, seed, entry.reference is None))


def _seeded(entry: Entry, candidates: Iterator[list[Array]]) -> Case:
    """The first inputs that the model takes and, if possible, answers without a NaN."""
    accepted: list[Case] = []
    refusals = []
    for arrays in candidates:
        try:
            case = _case(entry, arrays, "seeded inputs")
        except InputError as error:
            refusals.append(error)
            continue
        if not any((output != output).any() for output in case.wanted or ()):
            return case
        accepted = accepted or [case]
    if not accepted:
        raise InputError(f"{refusals[0]}\nGive inputs that suit the model, as a .npz file.")
    return accepted[0]


def _second_call(entry: Entry, first: Case) -> list[Case]:
    """The first state is often zeros, which would hide that the module ignores it."""
    if not entry.state or first.wanted is None:
        return []
    state = dict(zip(entry.state, first.wanted[-len(entry.state) :], strict=True))
    try:
        wanted = _run_reference(entry, [*first.inputs, *state.values()], "a second call")
    except InputError:  # One call has filled its cache.
        return []
    return [Case(first.inputs, state, wanted, f"{first.detail} with the state carried".strip())]


def _case(
    entry: Entry, arrays: list[Array], origin: str, expected: Any = None, given: Sequence[Any] = ()
) -> Case:
    """A PyTorch model gets tensors as they were `given`: arrays lose their strides and aliases."""
    are_tensors = entry.trees is not None and given and all(hasattr(x, "detach") for x in given)
    if isinstance(expected, str | os.PathLike):
        expected = list(samples.read_npz(expected).values())
    if expected is None:
        inputs = given if are_tensors else arrays
        wanted = None if entry.reference is None else _run_reference(entry, inputs, origin)
    else:
        listed = expected if isinstance(expected, tuple | list) else [expected]
        wanted = [to_array(output, "an expected output") for output in listed]
    return Case(arrays, entry.state, wanted)


def _run_reference(entry: Entry, arrays: Sequence[Array], origin: str) -> list[Array]:
    assert entry.reference is not None
    try:
        return [to_array(output) for output in entry.reference(arrays)]
    except InputError:
        raise
    except Exception as error:  # The model is the caller's code, and may raise anything.
        raise InputError(f"the source model fails on {origin}: {error}") from error
