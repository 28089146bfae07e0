"""TOSA has each op for a few dtypes only, and torch-mlir's conversion emits it for any."""

import math
from collections.abc import Sequence
from typing import Any

from torch_mlir_static.backends.tosa.ranges import Range
from torch_mlir_static.backends.tosa.values import Value, again, select
from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.tensor import BOOL

_ARITHMETIC = "add sub mul intdiv abs maximum minimum equal greater greater_equal reduce_sum"
_BITS = "bitwise_and bitwise_or bitwise_xor bitwise_not"
_LACKING = {
    **dict.fromkeys(_ARITHMETIC.split(), (BOOL, "i8", "i16")),
    **dict.fromkeys(f"{_BITS} reduce_max reduce_min gather scatter".split(), (BOOL,)),
    "concat": ("i16",),
}
"""The dtypes that the base profiles lack, for each op that they have in i32."""

_NO_DATA = {"mul": 2, "gather": 1, "scatter": 1}
"""The position of a shift or of indices."""

_MAX_PRODUCTS = 1 << 24
"""How many products of integers are held at once."""


@rule(" ".join(_LACKING), "tosa", stage=Stage.TYPES, dynamic=True)
def widen(node: Node[Value], *operands: Value) -> Value:
    """add(x: i8, y) -> cast(add(cast(x, i32), cast(y, i32)), i8), which wraps as PyTorch does"""
    narrow, result = operands[0].dtype, node.result
    if node.name in ("gather", "scatter") and narrow == "i64":
        return _move_halves(node, operands)
    is_widening_product = node.name == "mul" and narrow != BOOL and result.dtype == "i32"
    if narrow not in _LACKING[node.name] or is_widening_product:
        node.decline("TOSA has it")
    wide = [x if n == _NO_DATA.get(node.name) else x.to("i32") for n, x in enumerate(operands)]
    compares = node.name.startswith(("equal", "greater"))
    return again(node, *wide, dtype=BOOL if compares else "i32").to(result.dtype)


def _move_halves(node: Node[Value], operands: Sequence[Value]) -> Value:
    """gather(x: i64, indices: i32) -> a gather of each half of its bits, in i32; so too scatter"""

    def half(shift: int) -> Value:
        parts = (
            x if x.dtype == "i32" else (x >> shift if shift else x).to("i32") for x in operands
        )
        return again(node, *parts, dtype="i32").to("i64")

    if all(x.range.within(Range.of_width(32)) for x in operands):
        return half(0)
    low, high = half(0), half(32)
    return (high << 32) + (low & 2**32 - 1)


@rule("argmax", "tosa", stage=Stage.TYPES)
def argmax(node: Node[Value], x: Value) -> Value:
    """argmax(x: i32) -> the least index at which x equals its maximum, in i32"""
    if x.is_float or x.dtype == "i8":
        if node.result.dtype == "i32":
            node.decline("TOSA has it")
        return again(node, x, dtype="i32").to(node.result.dtype)
    axis = {"axis": node.op.attributes["axis"]}
    kept = [1 if dim == axis["axis"].value else size for dim, size in enumerate(x.shape)]
    is_largest = x.eq(x.emit("reduce_max", x, shape=kept, attributes=axis))
    return again(node, is_largest.to("i8"))


@rule("cast", "tosa", stage=Stage.TYPES, dynamic=True)
def cast(node: Node[Value], x: Value) -> Value:
    """cast(x: i64, f32) -> the same value by way of the casts that TOSA has"""
    dtype, pair = node.result.dtype, {x.dtype, node.result.dtype}
    has_float = x.is_float or node.result.is_float
    if len(pair) == 1:
        return x
    if BOOL in pair and has_float:
        return ~x.eq(0) if x.is_float else select(x, node.result.constant(1), 0)
    if pair == {"f16", "bf16"}:
        return x.to("f32").to(dtype)
    if "i64" not in pair or not pair.isdisjoint((BOOL, "i32", "f64")):
        node.decline("TOSA has it, or has no f64 at all")
    if x.is_float:
        return _to_int64(x.to("f32"))
    if has_float and not x.range.within(Range.of_width(32)):
        return _from_int64(x).to(dtype)
    return x.to("i32").to(dtype)


def _to_int64(x: Value) -> Value:
    """In three pieces, each of which an i32 holds. Taking one off leaves the rest exact."""
    pieces = []
    for shift in 42, 21:
        piece = (x * 2.0**-shift).to("i32")
        pieces.append(piece.to("i64") << shift)
        x = x - piece.to("f32") * 2.0**shift
    return pieces[0] + pieces[1] + x.to("i32").to("i64")


def _from_int64(x: Value) -> Value:
    """In three pieces, each of which an f32 holds. Below 2^45 only the last sum rounds."""
    high, middle, low = (
        piece.to("i32").to("f32") for piece in (x >> 42, (x >> 21) & 2**21 - 1, x & 2**21 - 1)
    )
    return (high * 2.0**21 + middle) * 2.0**21 + low


@rule("matmul", "tosa", stage=Stage.TYPES)
def integer_matmul(node: Node[Value], x: Value, y: Value, *_zero_points: Any) -> Value:
    """matmul(x: i32, y) -> reduce_sum(mul(x, y)), a part of the inner dim at a time"""
    if x.is_float or (x.dtype, node.result.dtype) == ("i8", "i32"):
        node.decline("TOSA has it")
    (batch, rows, depth), columns = x.shape, y.shape[2]
    wide = "i64" if node.result.dtype == "i64" else "i32"
    x, y = (
        x.to(wide).reshape([batch, rows, depth, 1]),
        y.to(wide).reshape([batch, 1, depth, columns]),
    )
    step = max(_MAX_PRODUCTS // math.prod(node.result.shape), 1)
    sums = []
    for start in range(0, depth, step):
        products = x.slice(2, start, min(start + step, depth)) * y.slice(
            2, start, min(start + step, depth)
        )
        shape = (batch, rows, 1, columns)
        sums.append(x.emit("reduce_sum", products, shape=shape, attributes={"axis": "2 : i32"}))
    return sum(sums[1:], sums[0]).reshape(node.result.shape).to(node.result.dtype)


@rule("reduce_product", "tosa", stage=Stage.TYPES)
def integer_product(node: Node[Value], x: Value) -> Value:
    """reduce_product(x: i32) -> the product of its halves, again and again"""
    if x.is_float:
        node.decline("TOSA has it")
    axis = node.op.attributes["axis"].value
    odd_ones = []
    while (size := x.shape[axis]) > 1:
        half = size // 2
        odd_ones += [x.slice(axis, size - 1, size)] * (size % 2)
        x = x.slice(axis, 0, half) * x.slice(axis, half, 2 * half)
    return math.prod(odd_ones, start=x)
