"""Takes a pipeline apart, so that a crash or a hang can be put down to one pass."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.ir import internals
from torch_mlir_static.support.pipelines import Step, parse_step


@cache
def of(pipeline: str) -> tuple[Step, ...]:
    """One pipeline for each pass of `pipeline`, and of the named pipelines in it."""
    return tuple(_split(parse_step(pipeline)))


def narrowed(op: ir.Operation, step: Step) -> tuple[ir.Operation, str]:
    """Where to run `step`, and as what. On a lone function, verifying it takes half the time."""
    (inner,) = step.nested or ()
    children: Any = op.regions[0].blocks[0].operations if inner.nested else ()
    if len(children) == 1 and children[0].operation.name == inner.name:
        return children[0].operation, str(inner)
    return op, str(step)


def _split(step: Step) -> Iterator[Step]:
    if step.name.endswith("-pipeline"):
        internals.register_stablehlo_passes()
        expanded = PassManager.parse(f"any({step})", ir.Context(load_on_create_dialects=[]))
        for inner in parse_step(str(expanded)).nested or ():
            yield from _split(inner)
    elif step.nested is None:
        yield step
    else:
        yield from (step._replace(nested=(one,)) for each in step.nested for one in _split(each))
