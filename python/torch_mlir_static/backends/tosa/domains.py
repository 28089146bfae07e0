"""Keeps integer ops inside the domains that TOSA's `REQUIRE` lines give them.

One undefined element makes the whole graph's result undefined, even if a `select` drops it.
"""

from torch_mlir_static.backends.tosa.ranges import Range
from torch_mlir_static.backends.tosa.values import Value, again, final, select
from torch_mlir_static.rewrite import Node, rule


@rule("logical_left_shift logical_right_shift arithmetic_right_shift", "tosa", dynamic=True)
def shift(node: Node[Value], x: Value, amount: Value) -> Value:
    """x << n -> select(0 <= n < bits, x << n, 0); an arithmetic shift leaves the sign instead"""
    if amount.range.within(Range(0, x.bits - 1)):
        node.decline("its amounts are in range")
    is_defined = (amount > -1) & (amount < x.bits)
    shifted = final(again(node, x, select(is_defined, amount, x.bits - 1)))
    return shifted if node.name.startswith("arithmetic") else select(is_defined, shifted, 0)


@rule("intdiv", "tosa", dynamic=True)
def divide(node: Node[Value], x: Value, y: Value) -> Value:
    """x / y -> select(y is 0 or -1, x * y, x / y), as 0 and the least integer / -1 are undefined"""
    may_overflow = y.range.holds(-1) and x.range.holds(Range.of_width(x.bits).low)
    if not (y.range.holds(0) or may_overflow):
        node.decline("its operands are in range")
    is_defined = (y > 0) | (y < -1)
    return select(is_defined, final(again(node, x, select(is_defined, y, 1))), x * y)


@rule("cast", "tosa", dynamic=True)
def cast_nan(node: Node[Value], x: Value) -> Value:
    """cast(x: f32) to an integer -> cast(select(x is NaN, 0, x))"""
    if not x.is_float or node.result.is_float:
        node.decline("it is not from a float to an integer")
    return final(again(node, select(x.eq(x), x, 0)))
