"""Rewrites what a back end lacks, rejects or gets wrong into `aten` ops that it lowers well.

Each file holds one family of rewrites, and ends with the table of the targets that need them.
"""

from functools import cache
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static import passes
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.legalize import (
    branches,
    convolutions,
    division,
    empties,
    functions,
    grids,
    indexing,
    integers,
    interpolation,
    loops,
    matrices,
    pads,
    pools,
    promotion,
    quantization,
    reductions,
    rules,
    scalars,
    scatters,
    sorting,
    views,
)
from torch_mlir_static.legalize.rules import Rule
from torch_mlir_static.targets import Target

_FAMILIES = (
    empties,
    promotion,
    division,
    integers,
    functions,
    grids,
    scalars,
    views,
    pads,
    indexing,
    scatters,
    reductions,
    sorting,
    matrices,
    pools,
    convolutions,
    interpolation,
    quantization,
)
"""Where two rules want one op, the earlier gets it."""

_MAX_ROUNDS = 8
"""A bound on rewriting and cleaning up in turn, in case stock undoes a rewrite."""


def kept_ops(target: Target) -> tuple[str, ...]:
    """The ops that stock must not decompose, since `run` rewrites them better."""
    return tuple(name for name, found in _rules(target).items() if any(r.keep for r in found))


def run(module: ir.Module, target: Target) -> None:
    """Rewrite `module` for `target`, in place. A module that needs nothing is only read."""
    has_control_flow = ops.find(module, dialect.PrimLoopOp) or ops.find(module, dialect.PrimIfOp)
    if has_control_flow and target is not Target.TORCH:
        if target is not Target.LINALG:
            loops.unroll(module)
        branches.flatten(module, target)
        passes.decompose(module, kept_ops(target))
    _rewrite_until_done(module, target)
    if target is not Target.TORCH:
        division.floor_size_remainders(module)
    if target is Target.LINALG:
        loops.count_explicitly(module)


def _rewrite_until_done(module: ir.Module, target: Target) -> None:
    kept = kept_ops(target)
    for _ in range(_MAX_ROUNDS):
        changed, left = _rewrite(ops.walk(module), target)
        if not changed and left.isdisjoint(kept):
            return
        if not changed:
            kept = ()  # No rule wanted them, as for a dynamic shape: stock's way is the best left.
        passes.decompose(module, kept)


class _Recorder(Builder):
    """Puts the ops that it creates on a worklist."""

    def __init__(self, anchor: ir.Operation, created: list[ir.Operation]) -> None:
        super().__init__(anchor)
        self._created = created

    def create(self, *args: Any, **kwargs: Any) -> ir.Operation:
        self._created.append(super().create(*args, **kwargs))
        return self._created[-1]


def _rewrite(todo: list[ir.Operation], target: Target) -> tuple[bool, set[str]]:
    """Apply the rules to `todo` and to what they emit, each op before its users.

    Gives whether any applied, and the names of the ops that have rules and stayed.
    """
    table = _rules(target)
    changed, left = False, set()
    stack = todo[::-1]
    while stack:
        op = stack.pop()
        name = ops.name_of(op)
        if name not in table or rules.is_final(op):
            continue
        created: list[ir.Operation] = []
        if rules.apply(table[name], op, _Recorder(op, created), target):
            changed = True
            stack += reversed(created)
        else:
            left.add(name)
    return changed, left


@cache
def _rules(target: Target) -> dict[str, list[Rule]]:
    table: dict[str, list[Rule]] = {}
    for family in _FAMILIES:
        for rule in family.RULES:
            for name in rule.ops.split() if target in rule.targets else ():
                is_full = name.startswith(("prim.", "quantized_decomposed."))
                table.setdefault(name if is_full else f"aten.{name}", []).append(rule)
    return table
