"""Level 8k allows 6 dims and 64 tensors in a list.

An op on more dims runs between two reshapes, on a view with fewer. The reshapes between two such
ops then cancel, so no tensor of a high rank is left but a port.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from torch_mlir import ir

from torch_mlir_static.backends.tosa.values import Value, again, sizes_of
from torch_mlir_static.ir import literals
from torch_mlir_static.rewrite import Node, rule

MAX_RANK = 6
MAX_LIST = 64

_ELEMENTWISE = (
    "abs add arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp"
    " clz cos equal erf exp floor greater greater_equal identity intdiv log logical_and"
    " logical_left_shift logical_not logical_or logical_right_shift logical_xor maximum minimum mul"
    " negate pow reciprocal rsqrt select sigmoid sin sub table tanh"
)
_REDUCTIONS = "reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum"


def _require_high_rank(node: Node[Value], x: Value) -> None:
    if len(x.shape) <= MAX_RANK:
        node.decline("its rank is within the level")


def _around(shape: Sequence[int], axis: int) -> list[int]:
    """`shape` as three dims: those before `axis`, itself, and those after."""
    return [math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])]


@rule(_ELEMENTWISE, "tosa")
def elementwise(node: Node[Value], *operands: Value) -> Value:
    """add(x: [a,b,c,...], y: [1,1,c,...]) -> add(x: [a*b,c,...], y: [1,c,...])"""
    _require_high_rank(node, node.result)
    shape = node.result.shape
    tensors = [x for x in operands if len(x.shape) == len(shape)]
    dims = [dim for dim, size in enumerate(shape) if size > 1]
    groups = [list(g) for _, g in groupby(dims, lambda d: [x.shape[d] == 1 for x in tensors])]
    if len(groups) > MAX_RANK:
        return again(node, *(_expanded(x, shape) if x in tensors else x for x in operands))

    def merged(x: Value) -> list[int]:
        return [math.prod(x.shape[dim] for dim in group) for group in groups]

    flat = [x.reshape(merged(x)) if x in tensors else x for x in operands]
    return again(node, *flat, shape=merged(node.result)).reshape(shape)


def _expanded(x: Value, shape: Sequence[int]) -> Value:
    multiples = [size // own for size, own in zip(shape, x.shape, strict=True)]
    return x.emit("tile", x, multiples, shape=shape)


@rule(f"{_REDUCTIONS} argmax reverse concat", "tosa")
def along_axis(node: Node[Value], *parts: Value) -> Value:
    """reverse(x, axis) -> reverse(x: [before, axis, after], 1); a long concat goes in groups"""
    axis, result = node.op.attributes["axis"].value, node.result
    if len(parts) > MAX_LIST:
        groups = [parts[start : start + MAX_LIST] for start in range(0, len(parts), MAX_LIST)]
        return again(node, *(_joined(node, group, axis) for group in groups))
    _require_high_rank(node, parts[0])
    flat = [part.reshape(_around(part.shape, axis)) for part in parts]
    shape = flat[0].shape[::2] if node.name == "argmax" else _around(result.shape, axis)
    return again(node, *flat, shape=shape, attributes={"axis": "1 : i32"}).reshape(result.shape)


def _joined(node: Node[Value], parts: Sequence[Value], axis: int) -> Value:
    shape = list(node.result.shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return again(node, *parts, shape=shape) if len(parts) > 1 else parts[0]


@rule("slice pad tile", "tosa")
def axis_by_axis(node: Node[Value], x: Value, amounts: ir.Value, *rest: Any) -> Value:
    """slice(x) -> one slice of [before, axis, after] for each axis that changes"""
    _require_high_rank(node, x)
    numbers, shape = sizes_of(amounts), list(x.shape)
    for axis, size in enumerate(node.result.shape):
        if size == shape[axis]:
            continue
        x, shape[axis] = x.reshape(_around(shape, axis)), size
        if node.name == "slice":
            x = x.slice(1, numbers[axis], numbers[axis] + size)
        elif node.name == "pad":
            padding = [0, 0, *numbers[2 * axis : 2 * axis + 2], 0, 0]
            x = again(node, x, padding, *rest, shape=_around(shape, axis))
        else:
            x = again(node, x, [1, numbers[axis], 1], shape=_around(shape, axis))
    return x.reshape(shape)


@rule("transpose", "tosa")
def transpose(node: Node[Value], x: Value) -> Value:
    """transpose(x) -> with dims that stay neighbours merged; if need be, one dim at a time"""
    _require_high_rank(node, x)
    order = [dim for dim in node.op.attributes["perms"] if x.shape[dim] > 1]
    ranks = {dim: rank for rank, dim in enumerate(sorted(order))}
    places = groupby(enumerate(order), lambda pair: ranks[pair[1]] - pair[0])
    runs = [[dim for _, dim in run] for _, run in places]
    sizes = [math.prod(x.shape[dim] for dim in run) for run in sorted(runs)]
    order = [sorted(runs).index(run) for run in runs]
    if len(runs) <= MAX_RANK:
        return _permuted(x, sizes, order).reshape(node.result.shape)
    present = sorted(order)
    for place, dim in enumerate(order):
        at = present.index(dim)
        parts = present[:place], present[place:at], [dim], present[at + 1 :]
        x = _permuted(x, [math.prod(sizes[d] for d in part) for part in parts], [0, 2, 1, 3])
        present.insert(place, present.pop(at))
    return x.reshape(node.result.shape)


def _permuted(x: Value, sizes: Sequence[int], order: Sequence[int]) -> Value:
    moved = [dim for dim in order if sizes[dim] > 1]
    if moved == sorted(moved):
        return x
    perms = {"perms": f"array<i32: {', '.join(map(str, order))}>"}
    return x.emit("transpose", x.reshape(sizes), shape=[sizes[d] for d in order], attributes=perms)


@rule("reshape", "tosa")
def skip_reshape(node: Node[Value], x: Value, _shape: ir.Value) -> Value:
    """reshape(reshape(x)) -> reshape(x), and likewise a constant is written in its new shape"""
    _require_high_rank(node, x)
    shape = node.result.shape
    if x.elements is not None:
        return x.constant(literals.elements(x.elements), shape=shape)
    source: Value = (x.operands_of("reshape") or node.decline("its operand is a port"))[0]
    return source.reshape(shape)
