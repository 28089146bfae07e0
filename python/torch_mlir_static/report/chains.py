"""The short chain of ops around a root: from where its data comes from to what it makes dynamic."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.analysis import Unknown
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType, format_shape
from torch_mlir_static.report import roles
from torch_mlir_static.report.flow import Flow
from torch_mlir_static.report.model import Step
from torch_mlir_static.report.roots import Root, Why

SEARCH_LIMIT = 2000
"""How many values one search visits, so that many causes in a large model stay cheap."""
STEPS_BEFORE, STEPS_AFTER = 2, 2


def owner(value: ir.Value) -> ir.Operation:
    """The op that gives `value`, or whose block takes it."""
    maker = ops.producer(value)
    return value.owner.owner.operation if maker is None else maker


class Upstream(NamedTuple):
    path: list[ir.Value]
    """From the nearest source to the root's operand."""
    has_one_source: bool


class Chains:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._dim_names = {
            dim.text: name
            for value in flow.inputs
            for axis, dim in enumerate(flow.fact(value).shape or ())
            if isinstance(dim, Unknown) and (name := flow.dim_name(value, axis))
        }

    def upstream(self, root: Root) -> Upstream:
        """What leads to `root`: data, or constants that were not evaluated."""
        flow, op = self._flow, root.site.op
        if root.why not in (Why.SELECTS, Why.READS_SIZE, Why.NOT_EVALUATED):
            return Upstream([], False)
        wanted = self._is_unevaluated if root.why is Why.NOT_EVALUATED else flow.holds_data

        def sources(value: ir.Value) -> list[ir.Value]:
            maker = ops.producer(value)
            if maker is None or value in flow.forwarded:
                return list(filter(wanted, flow.forwarded.get(value, ())))
            if roles.is_run_time_source(ops.name_of(maker)):
                return []
            return list(filter(wanted, roles.read_operands(maker)))

        starts = list(filter(wanted, roles.selectors(op) + roles.sizers(op)))
        search = _Search(starts or filter(wanted, roles.read_operands(op)), sources)
        ends = list(islice((value for value in search if not sources(value)), 2))
        path = search.path_to(ends[0] if ends else search.last)[::-1]
        return Upstream(path, len(ends) == 1 and search.is_complete)

    def downstream(self, root: Root) -> list[ir.Value]:
        """The values from `root` to a result of the model, or else to the last that it affects."""
        flow = self._flow

        def is_affected(value: ir.Value) -> bool:
            return roles.is_dynamic(value) and bool(flow.shapes.get(value, 0) & root.bit)

        def users(value: ir.Value) -> Iterable[ir.Value]:
            # Uses are listed latest first.
            made = [result for use in value.uses for result in use.owner.results][::-1]
            for user in made + flow.takers.get(value, []):
                if (flow.shapes.get(user, 0) | flow.contents.get(user, 0)) & root.bit:
                    yield user

        def is_returned(value: ir.Value) -> bool:
            return any(use.owner.operation.name == "func.return" for use in value.uses)

        search = _Search([] if root.site.value is None else [root.site.value], users)
        end = root.site.value
        for end in filter(is_affected, search):
            if is_returned(end):
                break
        return search.path_to(end)

    def steps(self, before: list[ir.Value], after: list[ir.Value]) -> tuple[Step, ...]:
        """The chain through both paths, cut down to its ends and the ops next to the root."""
        if not after:
            return ()
        values = [v for v in before + after if v == after[0] or not _is_plumbing(v)]
        calls = [list(run) for _, run in groupby(values, _call_of)]
        at = next(index for index, call in enumerate(calls) if after[0] in call)
        near = range(max(at - STEPS_BEFORE, 0), min(at + STEPS_AFTER + 1, len(calls)))
        kept = sorted({0, *near, len(calls) - 1})
        return tuple(
            self._step(calls[index][-1], is_cause=index == at, skipped=index - previous - 1)
            for previous, index in pairwise([-1, *kept])
        )

    def _step(self, value: ir.Value, is_cause: bool, skipped: int) -> Step:
        op = owner(value)
        if op.name == "func.func":
            name, place = self.input_name(value), "input"
        else:
            name, place = roles.user_name(op), str(Origin.of(op.location))
        return Step(name, self.describe(value), place, is_cause, skipped)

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


def _is_plumbing(value: ir.Value) -> bool:
    return ops.name_of(owner(value)) in roles.PLUMBING


def _call_of(value: ir.Value) -> object:
    """Equal for the values that one op of the source model has become."""
    origin = Origin.of(owner(value).location)
    return origin if origin.op and ops.producer(value) is not None else value


class _Search:
    """Breadth first, so that each path is a shortest one."""

    def __init__(
        self, starts: Iterable[ir.Value], neighbours: Callable[[ir.Value], Iterable[ir.Value]]
    ) -> None:
        self._previous: dict[ir.Value, ir.Value | None] = dict.fromkeys(starts)
        self._queue = deque(self._previous)
        self._neighbours = neighbours
        self.last: ir.Value | None = None

    def __iter__(self) -> Iterator[ir.Value]:
        while self._queue and len(self._previous) < SEARCH_LIMIT:
            self.last = self._queue.popleft()
            yield self.last
            for neighbour in self._neighbours(self.last):
                if neighbour not in self._previous:
                    self._previous[neighbour] = self.last
                    self._queue.append(neighbour)

    @property
    def is_complete(self) -> bool:
        return not self._queue

    def path_to(self, value: ir.Value | None) -> list[ir.Value]:
        path = []
        while value is not None:
            path.append(value)
            value = self._previous[value]
        return path[::-1]
