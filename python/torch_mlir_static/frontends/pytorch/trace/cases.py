"""Traces a model until each size within its bounds has a graph, or is known to fail.

One trace is the rule. A model that takes another path at some sizes, such as 1, gets one for each.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch_mlir_static.errors import DynamicShapeError, GuardError, InputError
from torch_mlir_static.frontends.pytorch.guards import assumptions
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.trace import failures, session
from torch_mlir_static.frontends.pytorch.trace.record import Condition, Plan, Trace
from torch_mlir_static.frontends.pytorch.trace.space import Point, Space
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.constraints import constraint_of
from torch_mlir_static.guards.expressions import make
from torch_mlir_static.program import Bound

MAX_TRACES = 12


@dataclass(frozen=True)
class Case:
    trace: Trace
    guards: Sequence[Guard]
    """What the sizes must meet for this trace to hold."""

    @property
    def condition(self) -> Any:
        conditions: list[Any] = [guard.condition for guard in self.guards] or [True]
        return functools.reduce(functools.partial(make, "and"), conditions)


def single(model: Traceable, plan: Plan) -> Case:
    """Trace, and again if the model turns out to fix a dim that was left free."""
    trace = session.attempt(model, plan)
    keeps_free = plan.options.runtime_asserts or plan.bounds  # A guard tests the fixed size.
    if not trace.error and not keeps_free and trace.shapes != plan.shapes:
        trace = session.attempt(model, replace(plan, shapes=trace.shapes))
    if trace.error:
        raise trace.error
    return Case(trace, assumptions.size_guards(trace))


def covering(model: Traceable, plan: Plan) -> tuple[list[Case], dict[str, Bound]]:
    """Cases for the sizes that the model takes, and the bounds from the least of those."""
    space = Space(model, plan.bounds)
    pending, taken = space.meeting(model.constraints, space.points), []
    if not pending:
        broken = "\n  ".join(map(str, model.constraints))
        raise GuardError(f"no size within the bounds meets the model's constraints:\n  {broken}")
    cases: list[Case] = []
    traces: list[Trace] = []
    while pending and len(traces) < MAX_TRACES:
        case = _trace_at(model, plan, pending)
        traces.append(case.trace)
        if isinstance(case.trace.error, DynamicShapeError):
            raise case.trace.error
        reached, pending = _split(space, case, pending)
        _refuse_one_trace_for_each_size(traces, pending)
        if not case.trace.error and _agrees(case, cases):
            cases.append(case)
            taken += reached
    if not cases:
        raise next(trace.error for trace in traces if trace.error)
    if pending:
        warnings.warn(
            f"the model takes more than {MAX_TRACES} paths for the sizes within the bounds, so "
            f"the compiled module refuses some of them, such as {_describe(pending[0])}",
            stacklevel=2,
        )
    return cases, _bounds(plan, taken, cases)


def constraints(cases: Sequence[Case]) -> Sequence[Guard]:
    """What the sizes must meet for one of `cases` to hold."""
    if len(cases) == 1:
        return cases[0].guards
    either = functools.reduce(functools.partial(make, "or"), [case.condition for case in cases])
    return [constraint_of(either)]


def _trace_at(model: Traceable, plan: Plan, points: Sequence[Point]) -> Case:
    """Trace at the first of `points`. A name that is left one value becomes that number."""
    sizes = points[0]
    fixed = {name: n for name, n in sizes.items() if all(other[name] == n for other in points)}
    trace = session.attempt(model, _fixing(plan, sizes, fixed))
    guards = assumptions.size_guards(trace)
    if not trace.error and trace.fixed != fixed:
        symbolic, fixed = trace, trace.fixed
        trace = session.attempt(model, _fixing(plan, sizes, fixed))
        guards += assumptions.size_guards(trace)
        trace.on_sizes[:0] = symbolic.on_sizes
    for guard, condition in zip(guards, trace.on_sizes, strict=True):
        if not guard.checked:
            problem = f"the model's path depends on {guard.expression}, which no op computes"
            raise InputError(failures.at(condition.origin, problem))
    equal = [constraint_of(make("==", model.named_sizes[name], n)) for name, n in fixed.items()]
    return Case(trace, [*guards, *equal])


def _fixing(plan: Plan, sizes: Point, fixed: Point) -> Plan:
    bounds = {name: Bound(size, size) for name, size in fixed.items()}
    return replace(plan, sizes=sizes, bounds={**plan.bounds, **bounds})


def _split(space: Space, case: Case, points: list[Point]) -> tuple[list[Point], list[Point]]:
    """The points that go the way of `case`, and those that leave it without failing."""
    on_path, elsewhere = points, set()
    required = [condition.is_required for condition in case.trace.on_sizes]
    for index, guard in enumerate(case.guards):
        meeting = space.meeting([guard], on_path)
        if index >= len(required) or not required[index]:
            elsewhere |= set(map(id, on_path)) - set(map(id, meeting))
        on_path = meeting
    return on_path, [point for point in points[1:] if id(point) in elsewhere]


def _agrees(case: Case, others: Sequence[Case]) -> bool:
    """Whether one function can stand for both: its signature must be the same."""
    if not others or _signature(case.trace) == _signature(others[0].trace):
        return True
    warnings.warn(
        f"the model returns other outputs, ranks or dtypes where {case.condition}, so the "
        "compiled module refuses those sizes",
        stacklevel=2,
    )
    return False


def _signature(trace: Trace) -> Any:
    values = (node.meta["val"] for node in trace.graph.graph.output_node().args[0])  # type: ignore[union-attr]
    kinds = [(value.dim(), value.dtype) for value in values]
    return kinds, trace.output_names, [update.name for update in trace.updates]


def _refuse_one_trace_for_each_size(traces: Sequence[Trace], pending: Sequence[Point]) -> None:
    """As a Python loop over a size needs: the same line has fixed it twice, and more are left."""
    found = (_fixing_condition(trace) for trace in traces if not trace.error)
    causes = [cause for cause in found if cause]
    if pending and any(cause.origin == causes[-1].origin for cause in causes[:-1]):
        raise failures.fixed_size(causes[-1])


def _fixing_condition(trace: Trace) -> Condition | None:
    equalities = (condition for condition in trace.on_sizes if " == " in condition.text)
    return next(reversed(list(equalities)), None) if trace.fixed else None


def _bounds(plan: Plan, taken: Sequence[Point], cases: Sequence[Case]) -> dict[str, Bound]:
    bounds = {}
    for name, bound in plan.bounds.items():
        sizes = {point[name] for point in taken}
        conditions = cases[0].trace.on_sizes
        if len(sizes) == 1 and bound.least < bound.most and conditions:
            origin = (_fixing_condition(cases[0].trace) or conditions[-1]).origin
            problem = f"the model takes only {name} = {min(sizes)}; pin that size with dims"
            raise InputError(failures.at(origin, problem))
        bounds[name] = Bound(min(sizes), bound.most)
    return bounds


def _describe(point: Point) -> str:
    return ", ".join(f"{name} = {size}" for name, size in point.items())
