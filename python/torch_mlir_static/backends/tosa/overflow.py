"""A 32-bit sum that overflows wraps in PyTorch, and is undefined in TOSA. Products wrap in both."""

from operator import add, sub

from torch_mlir import ir

from torch_mlir_static.backends.tosa.ranges import Range
from torch_mlir_static.backends.tosa.values import Value, final, select
from torch_mlir_static.rewrite import Node, rule

FITS = "torch_static.fits"
"""The attribute of a sum that its maker knows not to overflow."""

_INT32 = Range.of_width(32)
_INDEXING = ("tosa.gather", "tosa.scatter")
_MAX_FOLLOWED = 64


@rule("add sub", "tosa", dynamic=True)
def wrapping_sum(node: Node[Value], x: Value, y: Value) -> Value:
    """x + y -> a sum of a negative and a positive number, with the sign bit set right afterwards"""
    if x.dtype != "i32":
        node.decline("it is not in 32-bit integers")
    if FITS in node.op.attributes:
        del node.op.attributes[FITS]
        node.decline("it was made to fit")
    if x.range.combined(add if node.name == "add" else sub, y.range).within(_INT32):
        node.decline("it cannot overflow")
    if _is_only_an_index(node.result.value):
        node.decline("it gives an index, which a valid program keeps in range")
    y = y if node.name == "add" else y * -1
    low_bits = final((x | _INT32.low) + (y & _INT32.high))
    return low_bits ^ (~(x ^ y) & _INT32.low)


@rule("abs", "tosa", dynamic=True)
def wrapping_abs(node: Node[Value], x: Value) -> Value:
    """abs(x) -> select(x < 0, x * -1, x)"""
    if x.dtype != "i32" or not x.range.holds(_INT32.low):
        node.decline("it cannot overflow")
    return select(x < 0, x * -1, x)


def _is_only_an_index(value: ir.Value) -> bool:
    """Whether all that is computed from `value` ends as the indices of a gather or a scatter."""
    pending, seen = [value], {value}
    while pending:
        for use in pending.pop().uses:
            user = use.owner.operation
            if user.name in _INDEXING and use.operand_number == 1:
                continue
            if len(user.results) != 1 or user.name == "tosa.cast" or len(seen) > _MAX_FOLLOWED:
                return False
            if user.result not in seen:
                seen.add(user.result)
                pending.append(user.result)
    return True
