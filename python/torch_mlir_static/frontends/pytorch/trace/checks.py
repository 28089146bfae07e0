"""Goes past a branch on data that is only a check: `if x.isnan().any(): raise ValueError`."""

from collections.abc import Callable, Mapping

from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.frontends.pytorch.trace.record import Trace

Answers = Mapping[str, bool]
"""The way to take at some branches on data, by `Trace.question`. Each becomes an assert."""


def passing(trace_with: Callable[[Answers], Trace]) -> Trace:
    """The trace that passes each check, up to the first branch on data that is not one."""
    answers: dict[str, bool] = {}
    trace, read = trace_with(answers), []
    while trace.question:
        ways = {way: trace_with({**answers, trace.question: way}) for way in (True, False)}
        raising = [way for way in ways if _only_raises(ways[way], trace)]
        if len(raising) != 1:
            break
        # An attribute such as `self.strict` may be all that makes that way raise.
        read += ways[raising[0]].objects.guards[len(trace.objects.guards) :]
        answers[trace.question] = not raising[0]
        trace = ways[not raising[0]]
    known = {guard.path for guard in trace.objects.guards}
    trace.objects.guards += {g.expression: g for g in read if g.path not in known}.values()
    return trace


def _only_raises(way: Trace, before: Trace) -> bool:
    """Whether the model raises an exception of its own, whatever its sizes and buffers are."""
    cause = way.error and way.error.__cause__
    is_certain = way.on_sizes == before.on_sizes and len(way.uses) == len(before.uses)
    return bool(cause and is_certain and frames.is_raised_by_model(cause))
