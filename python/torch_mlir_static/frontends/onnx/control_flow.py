"""If, Loop and Scan: inlined where their course is known, else `prim.If` and `prim.Loop`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx.facts import Tensor
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values, known, operations
from torch_mlir_static.frontends.onnx.sizes import Size, differ, unknown_size
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType

MAX_TRIPS = 4096
"""A loop that runs more often is not unrolled."""
MAX_COPIED_OPS = 100_000
"""How many operators unrolling may add to one function."""

_ELSE, _THEN = 0, 1  # The regions are in the order of their attributes' names.
_FOREVER = 2**63 - 1


def run_body(node: Node, arguments: Values) -> Values:
    """Insert a copy of the body of `node`, and give its results."""
    return node.inline(_copy_body(node), arguments, node.opset)


def stack(node: Node, values: Values, axis: int) -> ir.Value:
    return node.emit("Concat", *(node.emit("Unsqueeze", v, [axis]) for v in values), axis=axis)


def refuse_subgraphs(node: Node) -> Values:
    """For what no rewrite took. Raises `UnknownError` for an operator without subgraphs."""
    if not len(node.op.regions):
        raise UnknownError
    return node.refuse("what its subgraphs do is not known")


def _body(node: Node, index: int = 0) -> ir.Block:
    if index >= len(node.op.regions):
        node.reject("it lacks a subgraph")
    return node.op.regions[index].blocks[0]


def _copy_body(node: Node) -> ir.Block:
    _body(node)
    size = len(ops.walk(node.op))
    if size > node.sweep.ops_left_to_copy:
        raise UnknownError
    node.sweep.ops_left_to_copy -= size
    return node.op.clone(ir.InsertionPoint(node.op)).regions[0].blocks[0]


def _tensor(node: Node, value: ir.Value) -> Tensor:
    fact = node.sweep.fact(value)
    if not isinstance(fact, Tensor):
        raise UnknownError
    return fact


def _truth(node: Node, condition: ir.Value) -> bool | None:
    array = _tensor(node, condition).constant
    if array is not None and array.size != 1:
        node.reject("its condition must have one element")
    return None if array is None else bool(array.item())


def _as_bool(node: Node, builder: Builder, condition: ir.Value) -> Any:
    truth = _truth(node, condition)
    return builder.op("aten.Bool.Tensor", "!torch.bool", condition) if truth is None else truth


def _cast_all(builder: Builder, values: Values, types: Sequence[ir.Type]) -> Values:
    return [
        value if value.type == type else builder.op("tensor_static_info_cast", type, value)
        for value, type in zip(values, types, strict=True)
    ]


def _create(
    node: Node, name: str, results: Sequence[Tensor], operands: Sequence[Any], regions: int
) -> ir.Operation:
    op = ir.Operation.create(
        name,
        [node.sweep.type_of(result) for result in results],
        [node.builder.value(operand) for operand in operands],
        regions=regions,
        loc=node.op.location,
        ip=ir.InsertionPoint(node.op),
    )
    node.sweep.facts.update(
        zip(op.results, map(Tensor.with_unknown_elements, results), strict=True)
    )
    return op.operation


def _if(node: Node) -> Values:
    """`If` on a known condition is its branch. The other branch may be invalid for these shapes."""
    node.tensor(0)
    branches = [_body(node, _THEN), _body(node, _ELSE)]
    if any(len(operations(block)[-1].operands) != len(node.results) for block in branches):
        node.reject("its branches do not give one value for each of its outputs")
    truth = _truth(node, node.operands[0])
    if truth is not None:
        branch, reason = ("then", "true") if truth else ("else", "false")
        node.sweep.courses[node.op] = f"its {branch} branch", f"its condition is {reason}"
        return node.inline(branches[0 if truth else 1], [], node.opset)
    for block in branches:
        node.sweep.block(block, node.opset)
    ends = [operations(block)[-1] for block in branches]
    try:
        pairs = zip(ends[0].operands, ends[1].operands, strict=True)
        results = [_tensor(node, then).join(_tensor(node, other)) for then, other in pairs]
    except UnknownError:
        return node.refuse("it chooses between sequences on a condition that is not known")
    condition = _as_bool(node, node.builder, node.operands[0])
    op = _create(node, "torch.prim.If", results, [condition], regions=2)
    for block, end, region in zip(branches, ends, op.regions, strict=True):
        builder = Builder(end)
        yielded = _cast_all(builder, list(end.operands), [result.type for result in op.results])
        builder.create("torch.prim.If.yield", [], yielded)
        end.erase()
        block.append_to(region)
    return list(op.results)


def _loop(node: Node) -> Values:
    carried = max(len(node.operands) - 2, 0)
    yielded = len(operations(_body(node))[-1].operands)
    if len(_body(node).arguments) != carried + 2 or yielded <= max(carried, len(node.results)):
        node.reject("its body does not match its inputs and outputs")
    condition = node.operands[1] if node.has(1) else node.value(np.True_)
    for attempt in (_unroll_loop, _keep_loop):
        try:
            return attempt(node, condition)
        except UnknownError:
            continue
    return node.refuse(
        "it collects its steps or changes a rank, so it must be unrolled, but its trip count is "
        f"not known or beyond the limits of {MAX_TRIPS} trips and {MAX_COPIED_OPS} operators"
    )


def _counter(node: Node, count: int) -> ir.Value:
    """Some exporters declare the iteration number as a vector."""
    declared = TensorType.of(_body(node).arguments[0])
    return node.value([count] if declared and declared.shape == (1,) else count)


def _unroll_loop(node: Node, condition: ir.Value) -> Values:
    limit = node.ints(0)[0] if node.has(0) else _FOREVER
    carried, count = list(node.operands[2:]), max(len(node.operands) - 2, 0)
    rows: list[Values] = []
    while len(rows) < limit and known(_truth(node, condition)):
        again, *outputs = run_body(node, [_counter(node, len(rows)), condition, *carried])
        carried, only_counts = outputs[:count], again == condition
        rows.append(outputs[count:])
        condition = again
        if len(rows) > MAX_TRIPS or (only_counts and limit > MAX_TRIPS):
            raise UnknownError
    node.sweep.courses[node.op] = "unrolled", f"it runs {len(rows)} times"
    if rows:
        return [*carried, *(stack(node, column, 0) for column in zip(*rows, strict=True))]
    if len(node.results) <= count:
        return carried
    step = run_body(node, [_counter(node, 0), condition, *carried])[count + 1 :]
    return [*carried, *(_no_steps(node, value) for value in step)]


def _no_steps(node: Node, step: ir.Value) -> ir.Value:
    tensor = _tensor(node, step)
    shape, dtype = known(tensor.static_shape), known(literals.numpy_dtype(tensor.dtype))
    return node.value(np.empty((0, *shape), dtype))


def _keep_loop(node: Node, condition: ir.Value) -> Values:
    """A `prim.Loop`. It carries its own counter, since back ends give a while loop none."""
    initial = [_counter(node, 0), *node.operands[2:]]
    if len(node.results) >= len(initial):
        raise UnknownError
    block, carried = _settle_body(node, initial)
    counter, running, *state = block.arguments
    end = Node(node.sweep, operations(block)[-1], node.kind, node.opset)
    again, following = (
        end.operands[0],
        [end.emit("Add", counter, 1), *end.operands[1 : len(initial)]],
    )
    trips: Any = _FOREVER
    if node.has(0) and _truth(node, condition) and _truth(node, again):
        trips = node.builder.op("aten.Int.Tensor", "!torch.int", node.operands[0])
    elif node.has(0):
        condition = node.emit("And", condition, node.emit("Less", 0, node.operands[0]))
        again = end.emit("And", again, end.emit("Less", following[0], node.operands[0]))
    types = [node.sweep.type_of(tensor) for tensor in carried]
    operands = [
        trips,
        _as_bool(node, node.builder, condition),
        *_cast_all(node.builder, initial, types),
    ]
    yielded = [_as_bool(node, end.builder, again), *_cast_all(end.builder, following, types)]
    end.builder.create("torch.prim.Loop.condition", [], yielded)
    running.replace_all_uses_with(node.value(known(_tensor(node, running).constant)))
    loop = _create(node, "torch.prim.Loop", carried, operands, regions=1)
    body = loop.regions[0].blocks.append(
        ir.Type.parse("!torch.int", node.op.context),
        *types,
        arg_locs=[node.op.location] * (len(types) + 1),
    )
    for old, new in zip([counter, *state], list(body.arguments)[1:], strict=True):
        node.sweep.facts[new] = node.sweep.fact(old)
        old.replace_all_uses_with(new)
    for op in operations(block)[:-1]:
        body.append(op)
    end.op.erase()
    return list(loop.results)[1:]


def _settle_body(node: Node, initial: Values) -> tuple[ir.Block, list[Tensor]]:
    """A resolved copy of the body, with shapes that hold in every trip, and the final ones."""
    starts = [_tensor(node, value) for value in initial]
    shapes = [list(known(tensor.shape)) for tensor in starts]
    varying: set[tuple[int, int]] = set()

    def carried() -> list[Tensor]:
        for index, axis in varying:
            shapes[index][axis] = unknown_size()
        return [Tensor(t.dtype, tuple(shape)) for t, shape in zip(starts, shapes, strict=True)]

    while True:
        block = _copy_body(node)
        counter, *state = map(Tensor.with_unknown_elements, carried())
        facts = [counter, Tensor.holding(np.array(True)), *state]
        for argument, fact in zip(block.arguments, facts, strict=True):
            node.sweep.assign(argument, fact)
        node.sweep.block(block, node.opset)
        yielded = list(operations(block)[-1].operands)
        changed = {
            (index, axis)
            for index in range(1, len(shapes))
            for axis in _changed_axes(shapes[index], _tensor(node, yielded[index]))
        }
        if changed <= varying:
            return block, carried()
        varying |= changed


def _changed_axes(before: Sequence[Size], after: Tensor) -> list[int]:
    if after.shape is None or len(after.shape) != len(before):
        raise UnknownError
    return [axis for axis, size in enumerate(after.shape) if size != before[axis]]


def _scan(node: Node) -> Values:
    if node.opset < 9:
        return node.refuse("its form of opset 8 cannot be read")
    try:
        return _unroll_scan(node)
    except UnknownError:
        return node.refuse(
            "it must be unrolled, but its length is 0, not known or beyond the limits of "
            f"{MAX_TRIPS} trips and {MAX_COPIED_OPS} operators"
        )


def _unroll_scan(node: Node) -> Values:
    def option(name: str, index: int) -> int:
        return int((node.attributes.get(name, [])[index:] or [0])[0])

    count = len(node.operands) - node.attribute("num_scan_inputs")
    if not 0 <= count < len(node.operands):
        node.reject("it has nothing to scan")
    state, scanned = list(node.operands[:count]), node.operands[count:]
    shapes = [node.shape(count + index) for index in range(len(scanned))]
    axes = [node.axis(option("scan_input_axes", i), len(shape)) for i, shape in enumerate(shapes)]
    length, *others = (shape[axis] for shape, axis in zip(shapes, axes, strict=True))
    if any(differ(length, other) for other in others):
        node.reject("the inputs that it scans differ in length")
    if not isinstance(length, int) or not 0 < length <= MAX_TRIPS:
        raise UnknownError
    rows = []
    for step in range(length):
        at = (
            length - 1 - step if option("scan_input_directions", i) else step
            for i in range(len(axes))
        )
        pieces = [
            node.emit("Gather", x, i, axis=axis)
            for x, i, axis in zip(scanned, at, axes, strict=True)
        ]
        outputs = run_body(node, [*state, *pieces])
        state = list(outputs[:count])
        rows.append(outputs[count:])
    for index, column in enumerate(zip(*rows, strict=True)):
        ordered = column[::-1] if option("scan_output_directions", index) else column
        state.append(stack(node, ordered, option("scan_output_axes", index)))
    return state


REWRITES: dict[str, Callable[[Node], Values]] = {"If": _if, "Loop": _loop, "Scan": _scan}
