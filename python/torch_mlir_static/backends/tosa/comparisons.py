"""Comparisons with an integer that int32 cannot hold, whose outcome narrowing would change."""

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.values import Value, again, final, select
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import BOOL
from torch_mlir_static.support.arrays import Array

_LIMITS = np.iinfo(np.int32)
_FILLER = 2**62
"""From here on, a constant may stand for infinity. It becomes the limit of int32."""


@rule("equal greater greater_equal", "tosa")
def beyond_int32(node: Node[Value], x: Value, y: Value) -> Value:
    """x < 2**40 -> true, where x < 2**31 - 1 would be false for that one x"""
    left, right = _beyond(x), _beyond(y)
    if left.any() == right.any():
        node.decline("it does not compare a number of int32 with a wider constant")
    if _may_hold_filler((y if left.any() else x).value):
        node.decline("the limit of int32 may stand for a wider number on both sides")
    sides = left - right
    holds = (sides > 0) & (node.name != "equal")
    is_known, answer = (x.constant(flags, BOOL, sides.shape) for flags in (sides != 0, holds))
    return select(is_known, answer, final(again(node, x, y)))


def _beyond(x: Value) -> Array:
    """For each element of a constant, 1 above the range of int32 and -1 below it."""
    source = (x.operands_of("reshape") or [x])[0]
    if x.dtype != "i64" or source.elements is None:
        return np.zeros((), np.int8)
    numbers = np.broadcast_to(literals.elements(source.elements), source.shape).reshape(x.shape)
    return (numbers > _LIMITS.max).astype(np.int8) - (numbers < _LIMITS.min)


def _may_hold_filler(value: ir.Value) -> bool:
    wide = ops.ancestors([value], lambda x: str(x.type).endswith("i64>"))
    constants = (literals.attribute_of(op) for op in map(ops.producer, wide) if op is not None)
    return any(
        values is not None and (abs(literals.elements(values) * 1.0) >= _FILLER).any()
        for values in constants
    )
