"""`prim.Loop`: unrolled for TOSA and StableHLO, whose conversions lack it; mended for linalg."""

from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder

MAX_UNROLLED_OPS = 200_000
"""How many ops unrolling may add to one module."""

MAX_PEELED_TRIPS = 256
"""How many trips of `while` loops are followed, one by one, in one module."""


def unroll(module: ir.Module) -> bool:
    """Unroll the loops whose trips are known, outermost first. Gives whether there was one.

    Loop(3, true, x) { i, v -> f(i, v) }  ->  f(2, f(1, f(0, x)))

    A loop that computes its condition loses one trip at a time, for as long as that folds.
    """
    budget, peeled, changed = MAX_UNROLLED_OPS, 0, False
    while True:
        before = budget
        for loop in _outermost_known_loops(module):
            counted = is_counted(loop)
            trips = max(_known(loop.operands[0]), 0) if _known(loop.operands[1]) else 0
            cost = 1 + passes.count_ops(loop) * (trips if counted else 1)
            if cost > budget or (trips and not counted and peeled == MAX_PEELED_TRIPS):
                continue
            budget -= cost
            if counted or not trips:
                _unroll_fully(loop, trips)
            else:
                _peel(loop, trips)
                peeled += 1
        if budget == before:
            return changed
        changed = True
        passes.resolve(module)


def count_explicitly(module: ir.Module) -> None:
    """Loop(n, c) { i -> go }  ->  Loop(_, c and 0 < n, 0) { _, i -> go and i + 1 < n, i + 1 }

    torch-mlir's linalg heeds either the number of trips or the condition, never both, and it takes
    the first whenever the initial condition is a constant. So nothing may fold after this.
    """
    for loop in ops.find(module, "torch.prim.Loop"):
        if not (_known(loop.operands[1]) is True and is_counted(loop)):
            _count_explicitly(loop)


def _count_explicitly(loop: ir.Operation) -> None:
    trips, starts, *carried = loop.operands
    integer, boolean = trips.type, starts.type

    def goes_on(builder: Builder, condition: ir.Value, trip: Any) -> ir.Value:
        has_trips = builder.op("aten.lt.int", boolean, trip, trips)
        return builder.op("aten.__and__.bool", boolean, condition, has_trips)

    before = Builder(loop)
    if _known(starts) is True:
        starts = before.op("aten.Bool.Tensor", boolean, np.array(True))
    operands = [trips, goes_on(before, starts, 0), *carried, before.value(0)]
    types = [*(result.type for result in loop.results), integer]
    counted = ir.Operation.create(
        loop.name, types, operands, regions=1, loc=loop.location, ip=ir.InsertionPoint(loop)
    )
    loop.regions[0].blocks[0].append_to(counted.regions[0])
    body = counted.regions[0].blocks[0]
    counter = body.add_argument(integer, loop.location)
    body.arguments[0].replace_all_uses_with(counter)
    end = body.operations[-1].operation
    inside, (condition, *state) = Builder(end), end.operands
    following = inside.op("aten.add.int", integer, counter, 1)
    inside.create(end.name, [], [goes_on(inside, condition, following), *state, following])
    end.erase()
    for old, new in zip(loop.results, counted.results, strict=False):
        old.replace_all_uses_with(new)
    loop.erase()


def why_not_unrolled(loop: ir.Operation) -> str:
    """For a loop that `unroll` left."""
    if not _is_known(loop):
        return "its number of trips depends on data"
    if is_counted(loop):
        trips = _known(loop.operands[0])
        return f"its {trips:,} trips are over the unrolling budget of {MAX_UNROLLED_OPS:,} ops"
    return f"it is over the budget of {MAX_PEELED_TRIPS} trips or {MAX_UNROLLED_OPS:,} ops"


def _outermost_known_loops(module: ir.Module) -> list[ir.Operation]:
    found: list[ir.Operation] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if op.name == "torch.prim.Loop" and _is_known(op):
            found.append(op)
            return ir.WalkResult.SKIP
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def _known(value: ir.Value) -> Any:
    try:
        return ops.constant(value)
    except ops.NotConstantError:
        return None


def _is_known(loop: ir.Operation) -> bool:
    return _known(loop.operands[0]) is not None and _known(loop.operands[1]) is not None


def has_fixed_trips(loop: ir.Operation) -> bool:
    return _is_known(loop) and is_counted(loop)


def is_counted(loop: ir.Operation) -> bool:
    """Whether the body never ends the loop early."""
    return _known(ops.terminator(loop).operands[0]) is True


def _unroll_fully(loop: ir.Operation, trips: int) -> None:
    carried = list(loop.operands)[2:]
    for trip in range(trips):
        _, *carried = _copy_trip(loop, trip, carried)
    for result, value in zip(loop.results, carried, strict=True):
        result.replace_all_uses_with(value)
    loop.erase()


def _peel(loop: ir.Operation, trips: int) -> None:
    """Put the first trip before the loop, which goes on from the second."""
    state = _copy_trip(loop, 0, list(loop.operands)[2:])
    for position, value in enumerate([Builder(loop).value(trips - 1), *state]):
        loop.operands[position] = value
    body = loop.regions[0].blocks[0]
    counter = body.arguments[0]
    following = Builder(body.operations[0].operation).op("aten.add.int", counter.type, counter, 1)
    counter.replace_all_uses_except(following, ops.producer(following))


def _copy_trip(loop: ir.Operation, trip: int, carried: list[ir.Value]) -> list[ir.Value]:
    """Copy the body before the loop. Gives the next condition and the next carried values."""
    arguments = [Builder(loop).value(trip), *carried]
    copy = loop.clone(ir.InsertionPoint(loop)).operation
    body = copy.regions[0].blocks[0]
    for argument, value in zip(body.arguments, arguments, strict=True):
        argument.replace_all_uses_with(value)
    *steps, terminator = list(body.operations)
    for step in steps:
        step.move_before(copy)
    state = list(terminator.operands)
    copy.erase()
    return state
