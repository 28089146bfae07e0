"""Goes past a branch on data that is only a check: `if x.isnan().any(): raise ValueError`."""

from collections.abc import Callable, Mapping

from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.frontends.pytorch.trace import statements
from torch_mlir_static.frontends.pytorch.trace.record import Question, Trace

Answers = Mapping[str, bool]
"""The way to take at some branches on data, by `Question.text`. Each becomes an assert."""


def passing(trace_with: Callable[[Answers], Trace]) -> Trace:
    """The trace that passes each check, up to the first branch on data that is not one."""
    answers: dict[str, bool] = {}
    trace, read = trace_with(answers), []
    while question := trace.question:
        ways = {way: trace_with({**answers, question.text: way}) for way in (True, False)}
        raising = [way for way in ways if _only_raises(ways[way], trace, question)]
        if len(raising) != 1:
            break
        # An attribute such as `self.strict` may be all that makes that way raise.
        read += ways[raising[0]].objects.guards[len(trace.objects.guards) :]
        answers[question.text] = not raising[0]
        trace = ways[not raising[0]]
    known = {guard.path for guard in trace.objects.guards}
    trace.objects.guards += {g.expression: g for g in read if g.path not in known}.values()
    return trace


def _only_raises(way: Trace, before: Trace, question: Question) -> bool:
    """Whether the model raises an exception of its own, whatever its sizes and buffers are."""
    cause = way.error and way.error.__cause__
    is_certain = way.on_sizes == before.on_sizes and len(way.uses) == len(before.uses)
    return bool(
        cause and is_certain and frames.is_raised_by_model(cause) and _follows(cause, question)
    )


def _follows(error: BaseException, question: Question) -> bool:
    """Whether no call decides on the way: `isinstance` or `is_compiling` may differ in eager."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_code is not question.code:
        entry = entry.tb_next
    start = question.offset
    while entry and statements.leads_to(entry.tb_frame.f_code, start, entry.tb_lasti):
        if not entry.tb_next:
            return True
        entry, start = entry.tb_next, 0
    return False
