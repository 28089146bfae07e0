"""From torch IR to a back end's IR, or to an error that lists all that the back end lacks."""

import re
from collections import Counter
from functools import cache, partial

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static import legalize, mending, passes, stages, stock
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.irtools.types import TensorType
from torch_mlir_static.legalize import loops, probes
from torch_mlir_static.targets import Target

_LEFT_OUT = {
    # It copies each weight that is transposed, twice over, one element at a time.
    Target.TOSA: ["tosa-layerwise-constant-fold"],
    # The first two still meet torch ops, and would apply the patterns that we shield them from.
    Target.LINALG: ["canonicalize", "canonicalize"],
}

_PLACES_SHOWN = 5


class UnsupportedOpsError(LoweringError):
    """The back end lacks some ops of the model."""

    def __init__(self, message: str, ops: dict[str, list[Origin]], working: list[Target]) -> None:
        super().__init__(message, ops, working)
        self.ops = ops
        """Where each such op is used, by its name."""
        self.working = working
        """The output types that take the model."""

    def __str__(self) -> str:
        return str(self.args[0])


def lower(module: ir.Module, target: Target) -> ir.Module:
    """`module` as IR of `target`: a new module, but for the torch target, where it is `module`."""
    if target is Target.TORCH:
        return _legalize(module, target)
    try:
        return _convert(_legalized(module, target), target)
    except LoweringError as error:
        failure = error
    stages.enter(f"finding what {target} lacks")
    lacking = _lacking_ops(module, target)
    if not lacking:
        failure.args = (f"{failure}\n{_advice(module, _working_targets(module, target))}",)
        raise failure
    working = _working_targets(module, target)
    raise UnsupportedOpsError(
        f"{_listing(lacking, target)}\n{_advice(module, working)}",
        {name: [origin for origin, _ in uses] for name, uses in lacking.items()},
        working,
    )


def _legalized(module: ir.Module, target: Target) -> ir.Module:
    return _legalize(passes.clone(module), target)


def _legalize(module: ir.Module, target: Target) -> ir.Module:
    """Ops that no rule took are decomposed only now, so the static check is made once more."""
    was_static = not passes.count_dynamic(module)
    legalize.run(module, target)
    if was_static and passes.count_dynamic(module):
        op = next(op for op in ops.walk(module)[::-1] if passes.count_dynamic(op))
        raise LoweringError(
            f"rewriting for {target} made a shape dynamic: {ops.name_of(op)} "
            f"at {Origin.of(op.location)}"
        )
    return module


def _convert(module: ir.Module, target: Target) -> ir.Module:
    stock.run(module, _pipeline(target), f"lowering to {target}")
    mending.mend(module, target)
    return module


@cache
def _pipeline(target: Target) -> str:
    """Stock's pipeline, without the passes in `_LEFT_OUT`."""
    name = f"torch-backend-to-{target}-backend-pipeline"
    if target not in _LEFT_OUT:
        return name
    manager = PassManager.parse(f"builtin.module({name})", ops.new_context())
    steps = str(manager).removeprefix("builtin.module(").removesuffix(")")
    for left_out in _LEFT_OUT[target]:
        steps = re.sub(rf"func\.func\({left_out}\{{[^}}]*\}}\),", "", steps, count=1)
    return steps


def _lacking_ops(module: ir.Module, target: Target) -> dict[str, list[tuple[Origin, str]]]:
    """The place of each op that fails to lower on its own, with a remark, by the op's name."""
    legalized = _legalized(module, target)
    found: dict[str, list[tuple[Origin, str]]] = {}
    convert = partial(_convert, target=target)
    for op, crashed in probes.failing_ops(legalized, convert, target is Target.LINALG):
        remark = "the back end crashes on it" if crashed else ""
        if op.name == "torch.prim.Loop":
            remark = loops.why_not_unrolled(op)
        elif any(0 in (type.shape or ()) for r in op.results if (type := TensorType.of(r))):
            remark = "its result has no elements"
        elif any("complex<" in str(value.type) for value in (*op.operands, *op.results)):
            remark = "on complex numbers"
        found.setdefault(ops.name_of(op), []).append((Origin.of(op.location), remark))
    return found


def _working_targets(module: ir.Module, failed: Target) -> list[Target]:
    def works(target: Target) -> bool:
        try:
            _convert(_legalized(module, target), target)
        except LoweringError:
            return False
        return True

    return [t for t in Target if t is Target.TORCH or (t is not failed and works(t))]


def _listing(lacking: dict[str, list[tuple[Origin, str]]], target: Target) -> str:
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


def _advice(module: ir.Module, working: list[Target]) -> str:
    if dynamic := passes.count_dynamic(module):
        cause = (
            f"Shapes may be the cause: {dynamic} values have a dynamic one."
            " Pin the inputs, or see `torch-mlir-static explain`."
        )
    else:
        cause = "Shapes are not the cause: every shape is static."
    return f"{cause}\nThese output types work: {', '.join(working)}."
