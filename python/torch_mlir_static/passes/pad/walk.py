"""Takes the ops of a function in order. Branches and loops that involve padding become straight."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.reader import CONTAINERS, PaddedReader
from torch_mlir_static.passes.pad.scope import MAX_SIZE, UnboundedError
from torch_mlir_static.passes.pad.sizes import Dim, Size
from torch_mlir_static.passes.pad.values import Padded, Real, as_tensor, padded_in
from torch_mlir_static.rewrite import RefusedError
from torch_mlir_static.rewrite.tensor import BOOL, where

MAX_OPEN_TRIPS = 1024
"""How far a `while` loop is followed in the hope that its condition ends it."""


class Walk:
    def __init__(self, reader: PaddedReader, *, keeps_asserts: bool, keeps_loops: bool) -> None:
        """`keeps_loops` is for a back end that has them: those without padding then stay."""
        self._reader, self._scope = reader, reader.scope
        self._keeps_asserts, self._keeps_loops = keeps_asserts, keeps_loops
        self._budget = loops.MAX_UNROLLED_OPS

    def visit(self, op: ir.Operation) -> None:
        reader, scope = self._reader, self._scope
        is_touched = reader.is_touched(op)
        if not (is_touched or len(op.regions) or scope.active != 1 or "assert" in op.name):
            return
        scope.move_to(op)
        if op.name in ("torch.runtime.assert", "torch.prim.RaiseException"):
            self._check(op)
        elif op.name in ("torch.prim.If", "torch.prim.Loop"):
            if self._must_straighten(op):
                (self._branch if op.name == "torch.prim.If" else self._loop)(op)
        elif len(op.regions) and any(map(reader.is_touched, ops.walk(op))):
            raise RefusedError("padding has no rule for this op")
        elif op.name in CONTAINERS and is_touched:
            reader.replaced[op.result] = reader.get(op.result)
            reader.dead.append(op)
        elif is_touched or (branches.may_fault(op) and self._has_rule(op)):
            self._rewrite(op)

    def _has_rule(self, op: ir.Operation) -> bool:
        return bool(self._reader.rules.for_op(ops.name_of(op)))

    def _rewrite(self, op: ir.Operation) -> None:
        """An op without a rule may stay if it meets no padding, whatever numbers it takes."""
        reader, types = self._reader, list(map(TensorType.of, op.results))
        if not self._has_rule(op) and all(type is None or type.is_static for type in types):
            operands = [reader.replaced.get(value) for value in op.operands]
            if all(x.is_static for x in padded_in(operands)):
                reader.restore(op)
                return
        reader.apply(op, replaces=True)

    def _check(self, op: ir.Operation) -> None:
        """An assert joins `fits`. One that is kept must hold only where the model gets to it."""
        reader, scope = self._reader, self._scope
        truth = reader.get(op.operands[0]) if "assert" in op.name else 0
        if not isinstance(truth, int | Size) or (truth == 0 and scope.active == 1):
            reader.restore(op)
            return
        scope.require(truth)
        if self._keeps_asserts and "assert" in op.name:
            op.operands[0] = reader.as_truth(sizes.either(1 - scope.active, truth))
        else:
            reader.dead.append(op)

    def _must_straighten(self, op: ir.Operation) -> bool:
        is_open = op.name == "torch.prim.Loop" and not loops.has_fixed_trips(op)
        return (
            self._scope.active != 1
            or (is_open and not self._keeps_loops)
            or any(map(self._reader.is_touched, ops.walk(op)))
        )

    def _branch(self, op: ir.Operation) -> None:
        """If(c) { a } else { b } -> a if c else b, after both have run"""
        truth = self._number(op.operands[0])
        self._reader.dead.append(op)
        sides = []
        with self._scope.sharing_names() as restart:
            for region, taken in zip(op.regions, (truth, 1 - truth), strict=True):
                restart()
                if taken != 0:
                    with self._only_if(taken):
                        sides.append(self._inline(region.blocks[0], op))
                else:
                    _empty(region.blocks[0])
        self._give(op, self._choose(truth, sides[0], sides[-1]))

    def _loop(self, op: ir.Operation) -> None:
        """Loop(n, c, x) { f } -> f(f(...f(x))) up to the bound, and the last state that counts

        The trips go on from the state as if the loop had not ended, so that a counter stays known.
        """
        reader, scope = self._reader, self._scope
        trips, runs = map(self._number, list(op.operands)[:2])
        state = results = [reader.get(value) for value in list(op.operands)[2:]]
        is_open = sizes.most(trips) > MAX_SIZE
        if is_open and loops.is_counted(op):
            scope.check_bounded(trips)
        name = scope.new_name() if is_open else ""
        limit = scope.bounds.get(name, MAX_OPEN_TRIPS if is_open else sizes.most(trips))
        cost, trip, ranges = passes.count_ops(op), 0, None
        reader.dead.append(op)
        with scope.sharing_names() as restart:
            while (runs := self._flag(sizes.both(runs, sizes.at_least(trips, trip + 1)))) != 0:
                before, ranges = ranges, self._ranges(state) if is_open else None
                if name in scope.bounds and trip == limit:
                    scope.require(1 - runs)
                    break
                if is_open and name not in scope.bounds and (trip == limit or ranges == before):
                    raise UnboundedError(name, scope.names[name])
                self._budget -= cost
                if self._budget < 0 or (not is_open and cost * (limit - trip - 1) > self._budget):
                    raise RefusedError(
                        f"its trips are over the unrolling budget of {loops.MAX_UNROLLED_OPS:,} ops"
                    )
                restart()
                with self._only_if(runs):
                    goes_on, *state = self._trip(op, [trip, *state])
                results = self._choose(runs, state, results)
                runs, trip = sizes.both(runs, goes_on), trip + 1
        _empty(op.regions[0].blocks[0])
        self._give(op, results)

    def _trip(self, loop: ir.Operation, arguments: Sequence[Any]) -> list[Any]:
        copy = loop.clone(ir.InsertionPoint(loop)).operation
        self._reader.dead.append(copy)
        self._scope.move_to(copy)
        body = copy.regions[0].blocks[0]
        for argument, item in zip(body.arguments, arguments, strict=True):
            self._reader.bind(argument, item)
        return self._inline(body, loop)

    def _inline(self, block: ir.Block, anchor: ir.Operation) -> list[Any]:
        """Move the ops of `block` before `anchor`, and visit them. Gives what the block yields."""
        *steps, end = (step.operation for step in list(block.operations))
        for step in steps:
            step.move_before(anchor)
            self.visit(step)
        self._scope.move_to(anchor)
        yielded = [self._reader.get(value) for value in end.operands]
        end.erase()
        return yielded

    def _give(self, op: ir.Operation, results: Sequence[Any]) -> None:
        for value, item in zip(op.results, results, strict=True):
            self._reader.bind(value, item)

    def _choose(self, truth: Dim, a: Any, b: Any) -> Any:
        scope = self._scope
        if isinstance(truth, int) or a is b:
            return b if truth == 0 else a
        if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
            return [self._choose(truth, *pair) for pair in zip(a, b, strict=True)]
        if isinstance(a, Padded) and isinstance(b, Padded) and a.rank == b.rank:
            return shaping.choose(truth, a, b)
        if isinstance(a, int | Size) and isinstance(b, int | Size):
            return sizes.select(truth, a, b)
        if isinstance(a, float | Real) and isinstance(b, float | Real):
            return Real(
                where(scope.tensor(truth, BOOL), *(as_tensor(scope, x, "f32") for x in (a, b)))
            )
        raise RefusedError("what it gives differs in kind or in rank from case to case")

    def _number(self, value: ir.Value) -> Dim:
        number = self._reader.get(value)
        if not isinstance(number, int | Size):
            raise RefusedError("its condition or its count comes from an op that has no rule")
        return number

    def _flag(self, truth: Dim) -> Dim:
        """`truth` as a symbol of its own, so that it does not grow from trip to trip."""
        scope = self._scope
        return truth if isinstance(truth, int) else scope.symbol("", scope.tensor(truth), 0, 1)

    def _ranges(self, state: Sequence[Any]) -> list[Any]:
        """Once these stay as they are, no further trip will decide the loop's condition."""
        numbers = [item for item in state if isinstance(item, int)]
        tensors = [self._scope.ranges.of(x.stored.value) for x in padded_in(list(state))]
        return [*numbers, *(low for low, high in tensors if low == high)]

    @contextmanager
    def _only_if(self, truth: Dim) -> Iterator[None]:
        outer = self._scope.active
        self._scope.active = sizes.both(outer, truth)
        yield
        self._scope.active = outer


def _empty(block: ir.Block) -> None:
    for op in reversed(list(block.operations)):
        op.erase()
