"""Results with several entry points: buckets, and what `merge` gives."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NoReturn

import numpy as np
from typing_extensions import Self

from torch_mlir_static.errors import Error, GuardError, InputError
from torch_mlir_static.guards.derived import any_of
from torch_mlir_static.linking import Linker, link
from torch_mlir_static.program import Entry, Port, Program
from torch_mlir_static.run import samples
from torch_mlir_static.run.compiled import Compiled
from torch_mlir_static.run.engines import prepare
from torch_mlir_static.run.state import State
from torch_mlir_static.run.verification import Verification, combined
from torch_mlir_static.support.arrays import Array

Shapes = tuple[tuple[int, ...] | None, ...]

_REMEMBERED_SHAPES = 4096
_LISTED = 12


@dataclass(frozen=True, eq=False)
class Linked(Compiled):
    """One module with several entry points. `linked[name]` is the result for one of them."""

    parts: Mapping[str, Compiled] = field(repr=False, default_factory=dict)

    @classmethod
    def joining(cls, parts: Mapping[str, Compiled], state: State) -> Self:
        program = link([source for part in parts.values() for source in _sources(part)])
        reports = [part.report for part in parts.values()]
        report = replace(
            reports[0],
            causes=tuple(cause for report in reports for cause in report.causes),
            dynamic_before=sum(report.dynamic_before for report in reports),
            dynamic_after=sum(report.dynamic_after for report in reports),
            ops=sum(report.ops for report in reports),
            seconds=sum(report.seconds for report in reports),
        )
        guards = any_of([part.guards for part in parts.values()])
        output_type = next(iter(parts.values())).output_type
        return cls(program.module, output_type, report, guards, program, state, parts)

    def keys(self) -> KeysView[str]:
        return self.parts.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, name: str) -> Compiled:
        if name not in self.parts:
            raise InputError(f"there is no entry point {name!r}; there are {self._listed()}")
        return self.parts[name]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._choose("(...)")

    @property
    def inputs(self) -> tuple[Port, ...]:
        self._choose(".inputs")

    @property
    def outputs(self) -> tuple[Port, ...]:
        self._choose(".outputs")

    def verify(self, inputs: Any = None, **options: Any) -> Verification:
        """Verify each entry point. Given inputs are for one of them."""
        if inputs is not None or options.get("expected") is not None:
            return self._taking(inputs).verify(inputs, **options)
        return combined((name, part.verify(**options)) for name, part in self.parts.items())

    def _taking(self, inputs: Any) -> Compiled:
        self._choose(".verify(...)")

    def _choose(self, use: str) -> NoReturn:
        raise InputError(
            f"the module has the entry points {self._listed()}; "
            f"choose one, as in compiled[{next(iter(self))!r}]{use}"
        )

    def _listed(self) -> str:
        names = list(map(repr, self))
        if len(names) > _LISTED:
            names[_LISTED - 2 : -1] = ["..."]
        return ", ".join(names)


@dataclass(frozen=True, eq=False)
class Buckets(Linked):
    """One model at several sizes, the smallest first. A call goes to the first that holds it."""

    stem: str = "main"
    """How the name of each bucket starts."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        parts, refusals = list(self.parts.values()), []
        values = parts[0].caller.flatten(args, kwargs)
        for part in self._holding(tuple(getattr(x, "shape", None) for x in values)) or parts:
            try:
                return part.caller.call(values, args, kwargs)
            except (GuardError, InputError) as refusal:
                refusals.append((part, refusal))
        raise self._no_match(refusals)

    @cached_property
    def _holding(self) -> Callable[[Shapes], list[Compiled]]:
        """The buckets for some input shapes, remembered so that a call does not try each."""
        parts = list(self.parts.values())
        return lru_cache(_REMEMBERED_SHAPES)(
            lambda shapes: [part for part in parts if part.caller.convention.holds(shapes)]
        )

    def _taking(self, inputs: Any) -> Compiled:
        if inputs is None:
            raise InputError("expected outputs need the inputs that give them")
        refusals = []
        for part in self.parts.values():
            names = [port.name for port in part.source.inputs]
            try:
                part.caller.convention.accept(samples.given(inputs, names))
            except (GuardError, InputError) as refusal:
                refusals.append((part, refusal))
            else:
                return part
        raise self._no_match(refusals)

    def _no_match(self, refusals: Sequence[tuple[Compiled, Error]]) -> Error:
        part, last = refusals[-1]
        has_the_shapes = len(refusals) < len(self)
        is_the_same = len(refusals) > 1 and len({str(error) for _, error in refusals}) == 1
        if is_the_same or (has_the_shapes and isinstance(last, InputError)):
            return last  # The sizes are not to blame.
        name = part.source.main.name
        return GuardError(
            f"none of the buckets {self._listed()} takes this call. For {name!r}, {last}"
        )


def buckets(programs: Iterable[tuple[str, Program]]) -> Buckets:
    """Each program is let go once it is linked, so that the weights are held twice at most."""
    linker = Linker(prepare.new_context())
    linked = {name: linker.add(name, program) for name, program in programs}
    state = shared_state(program.main for program in linked.values())
    parts = {name: Compiled.of(program, state) for name, program in linked.items()}
    return Buckets.joining(parts, state)


def _sources(compiled: Compiled) -> list[Program]:
    parts = compiled.parts.values() if isinstance(compiled, Linked) else [compiled]
    return [part.source for part in parts]


def shared_state(entries: Iterable[Entry]) -> State:
    """The buffers of all `entries`. Raises `InputError` if one name has two types."""
    first: dict[str, tuple[str, Array]] = {}
    for entry in entries:
        for name, array in entry.state.items():
            owner, known = first.setdefault(name, (entry.name, array))
            if (known.shape, known.dtype) != (array.shape, array.dtype):
                raise InputError(
                    f"the buffer {name!r} is {known.dtype}{list(known.shape)} in {owner!r} but "
                    f"{array.dtype}{list(array.shape)} in {entry.name!r}, so they cannot share it"
                )
            if not np.array_equal(known, array, equal_nan=array.dtype.kind in "fc"):
                warnings.warn(
                    f"the buffer {name!r} starts with other values in {entry.name!r} than in "
                    f"{owner!r}; both get those of {owner!r}",
                    stacklevel=3,
                )
    return State({name: array for name, (_, array) in first.items()})
