"""Says what a back end lacks, once it has failed."""

from collections import Counter
from collections.abc import Callable, Iterable

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.backends import trials
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes import loops
from torch_mlir_static.program import Feature

_PLACES_SHOWN = 5
_PLUMBING = ("torch.vtensor.literal", "torch.prim.ListUnpack")
"""No model has these ops, so they go by the name of the op that they came from."""

Uses = dict[str, list[tuple[Origin, str]]]
"""The places of some ops, each with a remark, by the op's name."""


def by_name(remarks: Iterable[tuple[ir.Operation, str]]) -> Uses:
    found: Uses = {}
    for op, remark in remarks:
        origin = Origin.of(op.location)
        name = origin.op if op.name in _PLUMBING and origin.op else ops.name_of(op)
        found.setdefault(name, []).append((origin, remark))
    return found


def lacking_ops(
    legalized: ir.Module, backend: Backend, convert: Callable[[ir.Module], object]
) -> Uses:
    """The ops that `convert` fails on when it gets each on its own."""
    failing = trials.failing_ops(legalized, convert, backend.has(Feature.CONTROL_FLOW))
    return by_name((op, _remark(op, crashed)) for op, crashed in failing)


def _remark(op: ir.Operation, crashed: bool) -> str:
    if op.name == "torch.prim.Loop":
        return loops.why_not_unrolled(op)
    types = [type for result in op.results if (type := TensorType.of(result))]
    if types and all(0 in (type.shape or ()) for type in types):
        return "its result has no elements"
    if any("complex<" in str(value.type) for value in (*op.operands, *op.results)):
        return "on complex numbers"
    return "the back end crashes on it" if crashed else ""


def listing(lacking: Uses, target: Backend) -> str:
    kinds = "1 kind" if len(lacking) == 1 else f"{len(lacking)} kinds"
    lines = [f"the {target} back end cannot lower {kinds} of op in this model:"]
    for name, uses in sorted(lacking.items(), key=lambda item: (-len(item[1]), item[0])):
        sources = sorted({origin.op for origin, _ in uses} - {"", name})
        notes = ["from " + ", ".join(sources)] if sources else []
        notes += sorted({remark for _, remark in uses if remark})
        count = "1 use" if len(uses) == 1 else f"{len(uses)} uses"
        lines.append(f"  {name}: {count}" + (f" ({'; '.join(notes)})" if notes else ""))
        places = Counter(str(origin) for origin, _ in uses)
        for place, times in list(places.items())[:_PLACES_SHOWN]:
            lines.append(f"    at {place}" + (f", {times} times" if times > 1 else ""))
        if len(places) > _PLACES_SHOWN:
            lines.append(f"    and at {len(places) - _PLACES_SHOWN} more places")
    return "\n".join(lines)


def advice(module: ir.Module, target: Backend, working: list[Backend]) -> str:
    if dynamic := passes.count_dynamic(module):
        cause = (
            f"Shapes may be the cause: {dynamic} values have a dynamic one."
            " Pin the inputs, or see `torch-mlir-static explain`."
        )
    else:
        cause = "Shapes are not the cause: every shape is static."
    arguments = ops.block_arguments(ops.entry_function(module))
    if not target.has(Feature.COMPLEX) and any("complex<" in str(x.type) for x in arguments):
        cause = f"An input is complex: pass torch.view_as_real of it instead.\n{cause}"
    return f"{cause}\nThese output types work: {', '.join(map(str, working))}."
