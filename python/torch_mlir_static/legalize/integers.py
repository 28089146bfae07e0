"""Integers and booleans: unsigned bytes, 64-bit sums, powers and bit operators."""

from typing import Any

from torch_mlir_static.legalize.promotion import COMPARISONS, as_tensor
from torch_mlir_static.legalize.rules import ALL, BACK_ENDS, LINALG, TOSA, Node, Rule, final, forms
from torch_mlir_static.legalize.tensor import BOOL, Number, Operand, Tensor, cat, where


def widen(node: Node, *operands: Any) -> list[Tensor] | None:
    """max(x: ui8) -> to(max(to(x, si32)), ui8), as stock takes bytes and booleans for signed"""
    narrow = operands[0].dtype
    if narrow not in ("ui8", BOOL):
        return None
    return _in_type(node, operands, narrow, "si32")


def widen_bytes(node: Node, *operands: Any) -> list[Tensor] | None:
    """cat([x: ui8, y]) -> to(cat([to(x, si32), to(y, si32)]), ui8)"""
    return _in_type(node, operands, "ui8", "si32") if node.result.dtype == "ui8" else None


def as_signed(node: Node, *operands: Any) -> list[Tensor] | None:
    """where(c, x: ui8, y) -> to(where(c, to(x, si8), to(y, si8)), ui8): the same bits"""
    return _in_type(node, operands, "ui8", "si8") if node.result.dtype == "ui8" else None


def _in_type(node: Node, operands: Any, narrow: str, other: str) -> list[Tensor]:
    def cast_all(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [cast_all(element) for element in item]
        return item.to(other) if isinstance(item, Tensor) and item.dtype == narrow else item

    compares = node.name in COMPARISONS.split()
    types = [
        (old.shape, other if old.dtype == narrow and not compares else old.dtype)
        for old in node.results
    ]
    results = node.result.emit_many(node.name, cast_all(operands), types)
    return [new.to(old.dtype) for new, old in zip(results, node.results, strict=True)]


def cast(node: Node, x: Tensor, _dtype: int, *options: Any) -> Tensor | None:
    """to(x: ui8, f32) -> to(to(x, si32) & 255, f32). Options that mean nothing here are dropped."""
    dtype = node.result.dtype
    if x.dtype == "ui8" and dtype not in ("ui8", "si8", BOOL):
        return (final(x.to("si32")) & 255).to(dtype)
    if x.is_float and dtype == "ui8":
        return x.to("si32").to(dtype)
    return x.to(dtype) if any(options) or x.dtype == dtype else None


def add_int64(node: Node, x: Tensor, y: Operand, alpha: Number) -> Tensor | None:
    """add(x: si64, y) -> sum(stack([x, y])), as stock's TOSA would add in 32 bits"""
    if node.result.dtype != "si64":
        return None
    factor = -alpha if node.name.startswith("sub") else alpha
    y = x.operand(y) if factor == 1 else x.operand(y) * factor
    return cat([term.expand(node.result.shape).unsqueeze(0) for term in (x, y)], 0).sum(0)


def negate(node: Node, x: Tensor) -> Tensor | None:
    """neg(x: si64) -> mul(x, -1), as stock's linalg would go through f32"""
    return None if x.is_float else x * -1


def power(node: Node, x: Operand, exponent: Operand) -> Tensor | None:
    """pow(x: si64, 5) -> x * (x * x) * (x * x): squaring and multiplying, bit by bit"""
    if node.result.is_float:
        return None
    base = square = as_tensor(node, x, node.result.dtype)
    total = base.constant(1)
    if not isinstance(exponent, Tensor):
        for digit in reversed(f"{int(exponent):b}"):
            total, square = total * square if digit == "1" else total, square * square
        return total.expand(node.result.shape)
    for bit in range(6):
        total, square = where((exponent & (1 << bit)).eq(0), total, total * square), square * square
    # Beyond that only the powers of 0, 1 and -1 fit in 64 bits, and those of the others are 0.
    return where(((exponent < 0) | (exponent > 63)) & ~abs(base).eq(1), total.constant(0), total)


def bit_operator(node: Node, x: Tensor, y: Operand) -> Tensor:
    """__lshift__.Scalar(x, 2) -> bitwise_left_shift.Tensor(x, literal(2))"""
    name = node.name.partition(".")[0].strip("_").removeprefix("bitwise_")
    name = {"lshift": "left_shift", "rshift": "right_shift"}.get(name, name)
    dtype = node.result.dtype
    return x.to(dtype).binary(f"bitwise_{name}.Tensor", as_tensor(node, y, dtype))


RULES = (
    Rule(
        forms("lt le gt ge add sub remainder", "{}.Tensor")
        + "maximum minimum max min max.dim min.dim sort abs bitwise_right_shift.Tensor",
        widen,
        BACK_ENDS,
        dynamic=True,
    ),
    Rule("constant_pad_nd cat", widen_bytes, BACK_ENDS, dynamic=True),
    Rule(
        forms("mul bitwise_and bitwise_or bitwise_xor bitwise_left_shift", "{}.Tensor")
        + "where.self broadcast_to embedding bitwise_not",
        as_signed,
        TOSA,
        dynamic=True,
    ),
    Rule("eq.Tensor ne.Tensor", widen, TOSA, dynamic=True),
    Rule("to.dtype", cast, TOSA, dynamic=True),
    Rule(forms("add sub", "{}.Tensor", "{}.Scalar"), add_int64, TOSA),
    Rule("neg", negate, LINALG | TOSA, dynamic=True),
    Rule("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar", power, LINALG | TOSA),
    Rule(
        forms("and lshift rshift", "__{}__.Scalar")
        + "__and__.Tensor __or__.Tensor bitwise_and.Scalar",
        bit_operator,
        BACK_ENDS,
        dynamic=True,
    ),
    Rule(  # The torch dialect does not have these.
        forms("or xor", "__{}__.Scalar", "bitwise_{}.Scalar")
        + forms("xor lshift rshift", "__{}__.Tensor")
        + forms("left right", "bitwise_{}_shift.Tensor_Scalar"),
        bit_operator,
        ALL,
        keep=True,
        dynamic=True,
    ),
)
