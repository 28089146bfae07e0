"""Pads a copy of a program, and finds the bounds that are missing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.guards import Guard
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.pad import convention
from torch_mlir_static.passes.pad.prepare import prepare
from torch_mlir_static.passes.pad.reader import PaddedReader
from torch_mlir_static.passes.pad.rules import RULES
from torch_mlir_static.passes.pad.scope import Scope, UnboundedError
from torch_mlir_static.passes.pad.walk import Walk
from torch_mlir_static.program import Entry, Feature, Padding, Program
from torch_mlir_static.rewrite import RefusedError
from torch_mlir_static.rewrite.node import describe

TRIAL_BOUND = 64
"""Stands in for a bound that is missing, to find out what else is."""


@dataclass
class Outcome:
    """What padding makes of a program, which it leaves as it is."""

    module: ir.Module | None = None
    """None if an op is refused. Of no use if a bound is missing."""
    entries: list[Entry] = field(default_factory=list)
    names: dict[str, Origin] = field(default_factory=dict)
    """The sizes that depend on data, by their keys in `max_dims`."""
    unbounded: list[str] = field(default_factory=list)
    """Those of `names` that need a bound and have none."""
    refusal: str = ""
    has_static_outputs: bool = True


def attempt(program: Program, shows: bool) -> Outcome:
    """Pad a copy of the module. If it `shows`, the functions get the calling convention."""
    prepared = passes.clone(program.module)
    unbounded: list[str] = []
    prepare(prepared, program.target)
    while True:
        bounds = {**program.options.max_dims, **dict.fromkeys(unbounded, TRIAL_BOUND)}
        outcome = Outcome(passes.clone(prepared), unbounded=unbounded)
        try:
            for entry in program.entries:
                _pad_function(
                    replace(program, module=outcome.module), entry, bounds, shows, outcome
                )
        except UnboundedError as missing:
            unbounded.append(missing.name)
            continue
        except RefusedError as refusal:
            outcome.module, outcome.refusal = None, str(refusal)
        return outcome


def _pad_function(
    program: Program, entry: Entry, bounds: Mapping[str, int], shows: bool, outcome: Outcome
) -> None:
    function, options = program.function(entry), program.options
    *body, _ = steps = [op.operation for op in function.regions[0].blocks[0].operations]
    scope = Scope(steps[0], bounds, list(entry.bounds))
    reader = PaddedReader(scope, RULES, program.target)
    walk = Walk(
        reader,
        keeps_asserts=options.runtime_asserts or not shows,
        keeps_loops=program.target.has(Feature.CONTROL_FLOW),
    )
    convention.check_ports(function, entry)
    try:
        named = convention.take_inputs(function, entry, reader)
        for op in body:
            walk.visit(op)
        outcome.has_static_outputs &= convention.give_outputs(function, entry, reader, shows)
    except RefusedError as refusal:
        raise RefusedError(f"{_describe(scope.op)} cannot be padded: {refusal}") from None
    finally:
        outcome.names.update(scope.names)
    reader.sweep()
    given = {name: bound for name, bound in options.max_dims.items() if name in scope.names}
    guards = [
        Guard("assert", name, f"{name} <= {bound}", str(scope.names[name]), "`fits` tells")
        for name, bound in given.items()
    ]
    padded = replace(
        entry,
        bounds=convention.tightened(entry, named, scope),
        guards=entry.guards.extended(guards),
        padding=Padding(tuple(sorted(entry.bounds)), given) if shows else None,
    )
    outcome.entries.append(padded)


def _describe(op: ir.Operation) -> str:
    called = Origin.of(op.location).op
    return describe(op) + (f", a part of {called}," if called not in ops.name_of(op) else "")
