"""Turns a branch on data into a choice between the results of both sides."""

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import aten, scalars
from torch_mlir_static.rewrite.tensor import Tensor, where

_MAY_FAULT = (
    *("assert", "Raise", "Loop", "If", "call"),
    *("index", "gather", "scatter", "embedding", "remainder", "fmod", "_mode", "floordiv"),
)
"""Parts of the names of ops that a branch may be there to guard: these must not run regardless."""


def flatten(module: ir.Module, only_empty: bool = False) -> None:
    """If(Bool(c)) { a } else { b } -> where(c, a, b), innermost first

    `only_empty` is for a back end that has branches, and fails on one with nothing in it.
    """
    for op in reversed(ops.find(module, "torch.prim.If")):
        if only_empty and any(len(r.blocks[0].operations) > 1 for r in op.regions):
            continue
        builder = Builder(op)
        if _can_flatten(op, builder) and (condition := scalars.lift(builder, op.operands[0])):
            sides = [_hoist(region.blocks[0], op, builder) for region in op.regions]
            aten.replace(op, [where(condition, a, b) for a, b in zip(*sides, strict=True)])


def may_fault(op: ir.Operation) -> bool:
    return any(word in ops.name_of(op) for word in _MAY_FAULT)


def _can_flatten(op: ir.Operation, builder: Builder) -> bool:
    types = [TensorType.of(result) for result in op.results]
    inside = [inner for inner in ops.walk(op)[1:] if inner.name != "torch.prim.If.yield"]
    return (
        all(type is not None and type.is_static for type in types)
        and all(Tensor.of(builder, result) for result in op.results)
        and not any(map(may_fault, inside))
    )


def _hoist(block: ir.Block, anchor: ir.Operation, builder: Builder) -> list[Tensor]:
    """Move the ops of `block` before `anchor`. Gives what the block yields."""
    *steps, terminator = list(block.operations)
    for step in steps:
        step.move_before(anchor)
    return [tensor for value in terminator.operands if (tensor := Tensor.of(builder, value))]
