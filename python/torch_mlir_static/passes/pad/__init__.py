"""Padding: each tensor whose sizes vary becomes one at their bounds, plus its true sizes.

`docs/contributing/padding.md` has the method, and `docs/padding.md` the calling convention.
"""

from __future__ import annotations

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import analysis, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes import loops, simplify
from torch_mlir_static.program import Entry, Feature, Pass, Program, Prospect
from torch_mlir_static.support import dim_names


def has_bounded_inputs(program: Program, entry: Entry) -> bool:
    """Whether every dim of every input is static or has a bound."""
    limits = {name: bound.most for name, bound in entry.bounds.items()}
    for position, argument in enumerate(ops.block_arguments(program.function(entry))):
        if (type := TensorType.of(argument)) is None or type.is_static:
            continue
        if type.shape is None or position >= len(entry.inputs):
            return False
        names = (entry.inputs[position].dim_name(a) for a, n in enumerate(type.shape) if n is None)
        if any(dim_names.size_of(name or "", limits) is None for name in names):
            return False
    return True


def _needs_padding(program: Program) -> bool:
    """Whether the passes that follow leave a dynamic shape, or a loop that the target lacks."""
    lacks_loops = not program.target.has(Feature.CONTROL_FLOW)

    def is_stuck(module: ir.Module) -> bool:
        found = ops.find(module, "torch.prim.Loop") if lacks_loops else []
        return bool(passes.count_dynamic(module)) or not all(map(loops.has_fixed_trips, found))

    if not is_stuck(program.module):
        return False
    trial = passes.clone(program.module)
    simplify.decompose(trial, program.target.kept_ops)
    if lacks_loops:
        loops.unroll(trial)
    return is_stuck(trial)


def _pad(program: Program) -> None:
    """Put each tensor whose sizes vary at their bounds, and carry the true sizes beside it

    Where that cannot be done for want of a bound, the module stays as it is, for the report.
    """
    options, shows = program.options, program.options.pads
    if not options.static or not all(has_bounded_inputs(program, e) for e in program.entries):
        return
    if not (shows or _needs_padding(program)) or analysis.raising(program.module):
        return
    from torch_mlir_static.passes.pad.attempt import attempt  # It loads every rule.

    outcome = attempt(program, shows)
    if shows and outcome.refusal and not outcome.unbounded:  # The trial bound may be at fault.
        raise LoweringError(outcome.refusal)
    if outcome.module is None or outcome.unbounded or not (shows or outcome.has_static_outputs):
        program.prospect = Prospect(outcome.names, outcome.unbounded, outcome.refusal)
        return
    for old in list(program.module.body.operations):
        old.erase()
    for new in list(outcome.module.body.operations):
        program.module.body.append(new)
    program.entries[:] = outcome.entries
    passes.resolve(program.module)


PAD = Pass("pad", _pad, "padding")
