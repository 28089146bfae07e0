"""Reads a running `for` statement from its function's code."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterable
from types import FrameType

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_BUILDS = {"LIST_APPEND", "SET_ADD", "MAP_ADD"}


def shared_names(frame: FrameType) -> set[str] | None:
    """The variables that code outside the loop can see, where `frame` is about to start one.

    None if it is not: `enumerate(x)`, a comprehension and a loop that yields are no plain loops.
    """
    code = frame.f_code
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    ahead = [step for step in steps if step.offset >= frame.f_lasti]
    if [step.opname for step in ahead[:2]] != ["GET_ITER", "FOR_ITER"] or code.co_flags & _SUSPENDS:
        return None
    body = range(ahead[1].offset, ahead[1].argval)
    inside = [step for step in steps if step.offset in body]
    if any(step.opname == "STORE_GLOBAL" for step in inside) or _is_comprehension(inside):
        return None
    outside = (step for step in steps if step.offset not in body)
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return {*_variables(outside), *parameters, *code.co_cellvars, *code.co_freevars}


def _is_comprehension(body: list[dis.Instruction]) -> bool:
    """Some versions of Python run it in its function's frame. Each turn ends by adding an item."""
    return any(step.opname in _BUILDS for step in body[-3:])


def _variables(steps: Iterable[dis.Instruction]) -> Iterable[str]:
    for step in steps:
        if "FAST" in step.opname:
            yield from step.argval if isinstance(step.argval, tuple) else [step.argval]
