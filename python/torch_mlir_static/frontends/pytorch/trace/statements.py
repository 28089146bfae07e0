"""Reads a running `for` or `if` statement from its function's code."""

from __future__ import annotations

import dis
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_BUILDS = {"LIST_APPEND", "SET_ADD", "MAP_ADD"}
_WRITES_GLOBAL = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_NAME"}
_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "WITH_EXCEPT_START")


@dataclass(frozen=True)
class Loop:
    live: set[str]
    """The variables that a later turn, or code after the loop, may read as a turn leaves them."""
    named: set[str]
    """The variables and globals that the body mentions."""


def starting_loop(frame: FrameType) -> Loop | None:
    """The loop that `frame` is about to start.

    None if it is not: `enumerate(x)`, a comprehension and a loop that yields are no plain loops.
    """
    code, flow = frame.f_code, _Flow(frame.f_code)
    start = flow.at(frame.f_lasti)
    ahead = [step.opname for step in flow.steps[start : start + 2]]
    if ahead != ["GET_ITER", "FOR_ITER"] or code.co_flags & _SUSPENDS:
        return None
    body = flow.steps[start + 1 : flow.at(flow.steps[start + 1].argval)]
    # Some versions of Python run a comprehension in its function's frame.
    is_comprehension = any(step.opname in _BUILDS for step in body[-3:])
    if is_comprehension or any(step.opname in _WRITES_GLOBAL for step in body):
        return None
    named = {name for step in body for _, name in _accesses(step)}
    handlers = [index for index, step in enumerate(flow.steps) if step.opname == "PUSH_EXC_INFO"]
    live = {name for name in named if flow.may_read(name, [start + 1, *handlers])}
    return Loop({*live, *code.co_cellvars, *code.co_freevars}, named)


def leads_to(code: CodeType, start: int, end: int) -> bool:
    """Whether the offset `end` follows from `start`, and no new call decides if the code raises."""
    flow = _Flow(code)
    first, last = flow.at(start), flow.at(end)
    pending, seen = [(first, False)], set()
    while pending:
        index, has_called = state = pending.pop()
        if index == last:
            return True
        name = flow.steps[index].opname
        if state not in seen and not (has_called and "_IF_" in name and flow.may_return(index)):
            seen.add(state)
            has_called |= name.startswith("CALL") and index != first
            pending += [(following, has_called) for following in flow.after(index)]
    return False


class _Flow:
    """The steps of some code, by their indices, and the ways between them."""

    def __init__(self, code: CodeType) -> None:
        steps = dis.get_instructions(code)
        self.steps = [step for step in steps if step.opname not in ("EXTENDED_ARG", "PRECALL")]

    def at(self, offset: int) -> int:
        return sum(step.offset < offset for step in self.steps)

    def after(self, index: int) -> Iterator[int]:
        step = self.steps[index]
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            yield self.at(step.argval)
        always_jumps = step.opname.startswith("JUMP") and "_IF_" not in step.opname
        if not always_jumps and step.opname not in _ENDS and index + 1 < len(self.steps):
            yield index + 1

    def may_read(self, name: str, starts: list[int]) -> bool:
        """Whether some way from `starts` reads a variable before it assigns to it."""

        def first_use(step: dis.Instruction) -> str:
            return next((kind for kind, each in _accesses(step) if each == name), "")

        return "LOAD" in map(first_use, self._reached(starts, first_use))

    def may_return(self, index: int) -> bool:
        reached = self._reached([index], lambda _: False)
        return any(step.opname.startswith("RETURN") for step in reached)

    def _reached(
        self, starts: list[int], is_last: Callable[[dis.Instruction], object]
    ) -> Iterator[dis.Instruction]:
        pending, seen = list(starts), set(starts)
        while pending:
            yield (step := self.steps[index := pending.pop()])
            new = set() if is_last(step) else set(self.after(index)) - seen
            seen |= new
            pending += new


def _accesses(step: dis.Instruction) -> Iterator[tuple[str, str]]:
    """One step may stand for two, as `STORE_FAST_LOAD_FAST` does."""
    kinds = re.findall("(LOAD|STORE|DELETE)_(?:FAST|DEREF|GLOBAL)", step.opname)
    names = step.argval if isinstance(step.argval, tuple) else [step.argval]
    return zip(kinds, names, strict=False)
