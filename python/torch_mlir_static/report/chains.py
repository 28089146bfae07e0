"""The short chain of ops around a root: from where its data comes from to what it makes dynamic."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby

from torch_mlir import ir

from torch_mlir_static.analysis import Unknown
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.irtools.types import TensorType, format_shape
from torch_mlir_static.report import roles
from torch_mlir_static.report.flow import Flow
from torch_mlir_static.report.model import Step
from torch_mlir_static.report.roots import Root, Why

SEARCH_LIMIT = 2000
"""How many values one search visits, so that many causes in a large model stay cheap."""
STEPS_BEFORE, STEPS_AFTER = 2, 2


def user_name(op: ir.Operation) -> str:
    """The op of the source model that `op` came from, or its own name."""
    name = Origin.of(op.location).op
    return name if "." in name and " " not in name else ops.name_of(op)


def owner(value: ir.Value) -> ir.Operation:
    """The op that gives `value`, or whose block takes it."""
    maker = ops.producer(value)
    return value.owner.owner.operation if maker is None else maker


class Chains:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._takers: dict[ir.Value, list[ir.Value]] = {}
        for target, sources in flow.handovers.items():
            for source in sources:
                self._takers.setdefault(source, []).append(target)
        self._dim_names = {
            dim.text: name
            for value in flow.inputs
            for axis, dim in enumerate(flow.fact(value).shape or ())
            if isinstance(dim, Unknown) and (name := flow.dim_name(value, axis))
        }

    def upstream(self, root: Root) -> list[ir.Value]:
        """The values that lead to `root`, from the nearest source of data or constants on."""
        flow, op = self._flow, root.site.op
        if root.why in (Why.SELECTS, Why.READS_SIZE):
            starts = roles.selectors(op) or [v for v in roles.sizers(op) if flow.holds_data(v)]
            wanted: Callable[[ir.Value], bool] = flow.holds_data
        elif root.why is Why.NOT_EVALUATED:
            starts = roles.selectors(op) + [v for v in roles.sizers(op) if roles.holds_tensors(v)]
            wanted = self._is_unevaluated
        else:
            return []

        def sources(value: ir.Value) -> list[ir.Value]:
            maker = ops.producer(value)
            if maker is None or len(maker.regions):
                return list(filter(wanted, flow.handovers.get(value, ())))
            return list(filter(wanted, roles.read_operands(maker)))

        first = filter(wanted, starts or roles.read_operands(op))
        return _shortest_path(first, sources, lambda value: not sources(value))[::-1]

    def downstream(self, root: Root) -> list[ir.Value]:
        """The values from `root` to a result of the model, or else to a tensor that it affects."""
        flow = self._flow

        def is_affected(value: ir.Value) -> bool:
            return roles.is_dynamic(value) and bool(flow.shapes.get(value, 0) & root.bit)

        def users(value: ir.Value) -> Iterable[ir.Value]:
            # Uses are listed latest first.
            made = [result for use in value.uses for result in use.owner.results][::-1]
            for user in made + self._takers.get(value, []):
                if (flow.shapes.get(user, 0) | flow.contents.get(user, 0)) & root.bit:
                    yield user

        def is_returned(value: ir.Value) -> bool:
            return any(use.owner.operation.name == "func.return" for use in value.uses)

        starts = [site.value for site in root.sites if site.value is not None]
        for goal in (lambda v: is_affected(v) and is_returned(v), is_affected):
            path = _shortest_path(starts[:1], users, goal)
            if path and goal(path[-1]):
                return path
        return starts[:1]

    def steps(self, before: list[ir.Value], after: list[ir.Value]) -> tuple[Step, ...]:
        """The chain through both paths, cut down to its ends and the ops next to the root."""
        if not after:
            return ()
        steps = [self._step(value, value == after[0]) for value in self._calls(before, after)]
        at = next(index for index, step in enumerate(steps) if step.is_cause)
        kept = {0, len(steps) - 1, *range(at - STEPS_BEFORE, at + STEPS_AFTER + 1)}
        chain, skipped = [], 0
        for index, step in enumerate(steps):
            if index in kept:
                chain.append(replace(step, skipped=skipped))
            skipped = 0 if index in kept else skipped + 1
        return tuple(chain)

    def _calls(self, before: list[ir.Value], after: list[ir.Value]) -> list[ir.Value]:
        """One value for each op of the source model, which may have become many here."""

        def call(value: ir.Value) -> object:
            origin = Origin.of(owner(value).location)
            return origin if origin.op and ops.producer(value) is not None else value

        values = [
            value
            for value in before + after
            if value == after[0] or ops.name_of(owner(value)) not in roles.PLUMBING
        ]
        runs = [list(run) for _, run in groupby(values, call)]
        self._shown_for_root = next(run[-1] for run in runs if after[0] in run)
        return [after[0] if after[0] in run else run[-1] for run in runs]

    def _step(self, value: ir.Value, is_cause: bool) -> Step:
        op = owner(value)
        result = self.describe(self._shown_for_root if is_cause else value)
        if op.name == "func.func":
            return Step(self.input_name(value), result, "input", is_cause)
        return Step(user_name(op), result, str(Origin.of(op.location)), is_cause)

    def input_name(self, value: ir.Value) -> str:
        spec = self._flow.inputs.get(value)
        return spec.name if spec else f"%arg{ir.BlockArgument(value).arg_number}"

    def describe(self, value: ir.Value) -> str:
        """The shape of a tensor, with the model's names for its dims; else the value's type."""
        type, dims = TensorType.of(value), self._flow.fact(value).shape
        if type is None:
            return str(value.type).removeprefix("!torch.")
        if dims is None:
            return format_shape(type.shape)
        sizes = (self._dim_names.get(d.text, "?") if isinstance(d, Unknown) else d for d in dims)
        return f"[{','.join(map(str, sizes))}]"

    def _is_unevaluated(self, value: ir.Value) -> bool:
        elements = self._flow.fact(value).elements
        is_known = elements is not None and not any(isinstance(e, Unknown) for e in elements)
        return roles.holds_tensors(value) and not is_known


def _shortest_path(
    starts: Iterable[ir.Value],
    neighbours: Callable[[ir.Value], Iterable[ir.Value]],
    is_goal: Callable[[ir.Value], bool],
) -> list[ir.Value]:
    """The path to the nearest goal, or else to the last value that the search reached."""
    previous: dict[ir.Value, ir.Value | None] = dict.fromkeys(starts)
    queue, value = deque(previous), None
    while queue and len(previous) < SEARCH_LIMIT:
        value = queue.popleft()
        if is_goal(value):
            break
        for neighbour in neighbours(value):
            if neighbour not in previous:
                previous[neighbour] = value
                queue.append(neighbour)
    path = []
    while value is not None:
        path.append(value)
        value = previous[value]
    return path[::-1]
