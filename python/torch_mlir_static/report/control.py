"""How values pass through branches, loops and calls."""

from __future__ import annotations

from collections.abc import Iterator

from torch_mlir import ir

from torch_mlir_static.ir import ops

_CARRIED = {"prim.Loop": (2, 1), "onnx.Loop": (2, 2)}
"""Where a loop's carried values start among its operands and among its body's arguments."""


def blocks(op: ir.Operation) -> Iterator[ir.Block]:
    for region in op.regions:
        yield from region.blocks


def yielded(block: ir.Block) -> list[ir.Value]:
    return list(block.operations[len(block.operations) - 1].operands)


def forwarded(all_ops: list[ir.Operation]) -> dict[ir.Value, list[ir.Value]]:
    """For each result or block argument that only takes over other values, those values."""
    sources: dict[ir.Value, list[ir.Value]] = {}
    bodies = {
        op.attributes["sym_name"].value: block
        for op in all_ops
        if op.name == "func.func"
        for block in blocks(op)
    }
    for op in all_ops:
        if op.name == "func.call" and (body := bodies.get(op.attributes["callee"].value)):
            pairs = [*zip(body.arguments, op.operands, strict=True)]
            pairs += zip(op.results, yielded(body), strict=True)
        elif len(op.regions) and op.name not in ("func.func", "builtin.module"):
            pairs = [pair for block in blocks(op) for pair in _pairs(op, block)]
        else:
            continue
        for target, source in pairs:
            sources.setdefault(target, []).append(source)
    return sources


def _pairs(op: ir.Operation, block: ir.Block) -> Iterator[tuple[ir.Value, ir.Value]]:
    if not len(block.operations):
        return
    name, outputs = ops.name_of(op), yielded(block)
    operands, arguments, results = list(op.operands), list(block.arguments), list(op.results)
    if name in _CARRIED:
        first_operand, first_argument = _CARRIED[name]
        initial, carried = operands[first_operand:], arguments[first_argument:]
        for sources in (initial, outputs[1:]):  # The first output is the condition.
            yield from zip(carried, sources, strict=False)
            yield from zip(results, sources, strict=False)
        yield from ((counter, operands[0]) for counter in arguments[:first_argument])
    else:
        yield from zip(results, outputs, strict=False)
        yield from zip(arguments, operands, strict=False)


def conditions(op: ir.Operation) -> list[ir.Value]:
    """What decides, from inside a loop's body, whether it runs again."""
    is_loop = ops.name_of(op) in _CARRIED
    return [value for block in blocks(op) for value in yielded(block)[:1]] if is_loop else []
