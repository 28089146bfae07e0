"""The guards on how inputs lie in memory, for the models whose results depend on that."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch import frames
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.frontends.pytorch.trace import memory
from torch_mlir_static.frontends.pytorch.trace.record import Trace
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.expressions import Expr, Op, Text, make

_APART = Text("apart")


def memory_guards(call: Call, trace: Trace) -> Iterator[Guard]:
    readings, examples = zip(*call.tensors, strict=True) if call.tensors else ((), ())
    if trace.stride_use:
        source, why = frames.place(trace.stride_use), "the result depends on the strides"
        for reading, example in call.tensors:
            if example.dim():
                expected = _layout(example)
                condition = make("==", _applied(_layout, reading), expected)
                yield Guard(
                    "argument", str(reading), f"{reading} is {expected}", source, why, condition
                )
    if trace.offset_use:
        yield from _offset_guards(call, frames.place(trace.offset_use))
    if trace.changed_inputs and examples[1:]:
        sharing = partial(_sharing, list(map(str, readings)), trace.changed_inputs)
        expected = sharing(*examples)
        claim = "the inputs are apart in memory" if expected == _APART else expected
        condition = make("==", _applied(sharing, *readings), expected)
        yield Guard("argument", "arguments", claim, "", "the model writes to an input", condition)


def _offset_guards(call: Call, source: str) -> Iterator[Guard]:
    """The module does not get the part of a storage that lies before an input."""
    why = "the model names a storage offset"
    for reading, example in call.tensors:
        if _offset(example):
            raise InputError(
                f"{source}: {why}, and the input {reading} does not start its storage. "
                f"Pass {reading}.clone()"
            )
        claim = f"{reading} starts its storage"
        condition = make("==", _applied(_offset, reading), 0)
        yield Guard("argument", str(reading), claim, source, why, condition)


def _applied(function: Any, *readings: Expr) -> Expr:
    slots = ", ".join(f"{{{number + 1}}}" for number in range(len(readings)))
    return Expr(Op(slots, f"{{0}}({slots})"), (function, *readings))


def _offset(value: Any) -> int:
    return int(value.storage_offset()) if isinstance(value, torch.Tensor) else 0


def _layout(value: Any) -> Text:
    strides = memory.layout(value)
    return Text(f"laid out with the strides {strides}" if strides else "contiguous")


def _sharing(names: Sequence[str], changed: Sequence[int], *values: Any) -> Text:
    facts = [
        f"{names[a]} {'is' if memory.coincide(values[a], values[b]) else 'overlaps'} {names[b]}"
        for a, b in combinations(range(len(values)), 2)
        if (a in changed or b in changed) and memory.overlap(values[a], values[b])
    ]
    return Text(", ".join(facts)) or _APART
