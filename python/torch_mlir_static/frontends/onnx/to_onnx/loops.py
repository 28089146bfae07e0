"""Loop: unrolled where its course is known, else `prim.Loop`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.sizes import Size, unknown_size
from torch_mlir_static.frontends.onnx.infer.value import Site, Value, known, refusing
from torch_mlir_static.frontends.onnx.operators import in_block
from torch_mlir_static.frontends.onnx.to_onnx.control_flow import (
    LIMITS,
    MAX_TRIPS,
    as_bool,
    body_of,
    cast_all,
    copy_body,
    run_body,
    stack,
    truth_of,
)
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import DeclinedError, Node, rule

_FOREVER = 2**63 - 1


@rule("Loop", "onnx")
def loop(
    node: Node[Value], trips: Value | None = None, go: Value | None = None, *carried: Value
) -> list[Value]:
    """Loop -> a copy of its body for each trip; else prim.Loop"""
    body, count = body_of(node), len(carried)
    yielded = len(in_block(body)[-1].operands)
    if len(body.arguments) != count + 2 or yielded <= max(count, len(node.results)):
        node.reject("its body does not match its inputs and outputs")
    condition = go or node.result.constant(np.True_)
    try:
        return _unroll(node, trips.ints[0] if trips else _FOREVER, condition, list(carried))
    except DeclinedError:
        with refusing(
            "it collects its steps or changes a rank, so it must be unrolled, but its trip count "
            f"is not known or beyond {LIMITS}"
        ):
            return _keep(node, trips, condition, [_counter(node, 0), *carried])


def _counter(node: Node[Value], count: int) -> Value:
    """Some exporters declare the iteration number as a vector."""
    declared = TensorType.of(body_of(node).arguments[0])
    return node.result.constant([count] if declared and declared.shape == (1,) else count)


def _unroll(node: Node[Value], limit: int, condition: Value, carried: list[Value]) -> list[Value]:
    count = len(carried)
    rows: list[list[Value]] = []
    while len(rows) < limit and known(truth_of(condition), "its condition"):
        again, *outputs = run_body(node, [_counter(node, len(rows)), condition, *carried])
        carried, only_counts = outputs[:count], again == condition
        rows.append(outputs[count:])
        condition = again
        if len(rows) > MAX_TRIPS or (only_counts and limit > MAX_TRIPS):
            node.decline("it runs too often")
    condition.site.sweep.courses[node.op] = "unrolled", f"it runs {len(rows)} times"
    if rows:
        return [*carried, *(stack(column, 0) for column in zip(*rows, strict=True))]
    if len(node.results) <= count:
        return carried
    step = run_body(node, [_counter(node, 0), condition, *carried])[count + 1 :]
    return [*carried, *map(_no_steps, step)]


def _no_steps(step: Value) -> Value:
    shape = known(step.tensor.static_shape, "the shape of a step")
    return step.constant(np.empty((0, *shape), known(literals.numpy_dtype(step.dtype), "a dtype")))


def _keep(
    node: Node[Value], limit: Value | None, condition: Value, initial: Sequence[Value]
) -> list[Value]:
    """A `prim.Loop`. It carries its own counter, since back ends give a while loop none."""
    if len(node.results) >= len(initial):
        node.decline("it collects its steps")
    site = node.result.site
    block, facts = _settle_body(node, initial)
    counter, running, *state = block.arguments
    end = Site(site.sweep, in_block(block)[-1], site.opset)
    again, *following = map(end.operand, list(end.anchor.operands)[: len(initial)])
    following.insert(0, end.operand(counter).op("Add", 1))
    trips: Any = _FOREVER
    if limit and truth_of(condition) and truth_of(again):
        trips = site.op("aten.Int.Tensor", "!torch.int", limit)
    elif limit:
        condition = condition.op("And", limit.op("Greater", 0))
        again = again.op("And", following[0].op("Less", limit))
    operands = [trips, as_bool(site, condition), *cast_all(site, initial, facts)]
    yielded = [as_bool(end, again), *cast_all(end, following, facts)]
    end.create("torch.prim.Loop.condition", [], yielded)
    running.replace_all_uses_with(site.literal(np.array(True)))
    op, results = site.nest("torch.prim.Loop", facts, operands, regions=1)
    types = [op.operands[0].type, *map(site.sweep.type_of, facts)]
    body = op.regions[0].blocks.append(*types, arg_locs=[node.op.location] * len(types))
    for old, new in zip([counter, *state], list(body.arguments)[1:], strict=True):
        site.sweep.facts[new] = site.sweep.fact(old)
        old.replace_all_uses_with(new)
    for inner in in_block(block)[:-1]:
        body.append(inner)
    end.anchor.erase()
    return results[1:]


def _settle_body(node: Node[Value], initial: Sequence[Value]) -> tuple[ir.Block, list[Known]]:
    """A resolved copy of the body, with shapes that hold in every trip, and the final ones."""
    site, shapes = node.result.site, [list(x.shape) for x in initial]
    varying: set[tuple[int, int]] = set()

    def carried() -> list[Known]:
        for index, axis in varying:
            shapes[index][axis] = unknown_size()
        return [Known(x.dtype, tuple(shape)) for x, shape in zip(initial, shapes, strict=True)]

    while True:
        block = copy_body(node)
        counter, *state = map(Known.with_unknown_elements, carried())
        facts = [counter, Known.holding(np.array(True)), *state]
        for argument, fact in zip(block.arguments, facts, strict=True):
            site.sweep.assign(argument, fact)
        site.sweep.block(block, site.opset)
        yielded = list(map(site.operand, in_block(block)[-1].operands))
        changed = {
            (index, axis)
            for index in range(1, len(shapes))
            for axis in _changed_axes(shapes[index], yielded[index].shape)
        }
        if changed <= varying:
            return block, carried()
        varying |= changed


def _changed_axes(before: Sequence[Size], after: Sequence[Size]) -> list[int]:
    if len(after) != len(before):
        raise DeclinedError("it changes a rank")
    return [axis for axis, size in enumerate(after) if size != before[axis]]
