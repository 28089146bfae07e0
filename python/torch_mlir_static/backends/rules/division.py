"""Remainders and rounded division, exact for operands of either sign and any size."""

from dataclasses import replace

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.rules.promotion import as_tensor
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, forms, rule
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.tensor import Operand, Tensor, is_float, where


@rule(forms("Tensor Scalar", "div.{}_mode"), dynamic=True)
def divide(node: Node, x: Tensor, y: Operand, mode: str | None = "floor") -> Tensor:
    """remainder(x, y) -> r = fmod(x, y); where(r and y differ in sign, r + y, r)

    Likewise fmod itself, and division rounded down, which subtracts 1 in the same places.
    """
    dtype = node.result.dtype
    wide = {"f16": "f32", "bf16": "f32", "ui8": "si32", "si8": "si32", "si16": "si32"}.get(dtype)
    x, y = (as_tensor(node, item, dtype).to(wide or dtype) for item in (x, y))
    if mode is None:
        return (x / y).to(dtype)
    if mode == "trunc" and x.is_float:
        ratio = x / y
        return where(ratio < 0, ratio.unary("ceil"), ratio.unary("floor")).to(dtype)
    quotient, rest = _truncated(x, y, node.target.has(Feature.FLOAT_REMAINDER))
    if mode == "trunc" or node.name.startswith("fmod"):
        return (quotient if mode == "trunc" else rest).to(dtype)
    crossed = ((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0))
    if node.name.startswith("remainder"):
        return where(crossed, rest + y, rest).to(dtype)
    return where(crossed, quotient - 1, quotient).to(dtype)


remainder = divide.on("remainder.Tensor remainder.Scalar")
fmod = replace(divide.on("fmod.Tensor fmod.Scalar"), keep=True)


def floor_size_remainders(module: ir.Module) -> None:
    """remainder.int(a, b) -> a - (a // b) * b, as torch-mlir's takes the sign of `a`, like C's"""
    for op in ops.find(module, "torch.aten.remainder.int"):
        builder, (a, b) = Builder(op), op.operands
        quotient = builder.op("aten.floordiv.int", a.type, a, b)
        product = builder.op("aten.mul.int", a.type, quotient, b)
        op.result.replace_all_uses_with(builder.op("aten.sub.int", a.type, a, product))
        op.erase()


@rule("div.Tensor div.Scalar", dynamic=True)
def exact_quotient(node: Node, x: Tensor, y: Operand) -> Tensor:
    """floor(x / y) -> q = x * (1 / y); floor(q + (x - q * y) * (1 / y))

    TOSA divides by the reciprocal, and 41 * (1 / 41) is just below 1. It matters before rounding.
    """
    if node.result.dtype not in ("f32", "f64") or not _is_rounded(node.result.value):
        node.decline("its result is not rounded next")
    x, y = as_tensor(node, x, node.result.dtype), as_tensor(node, y, node.result.dtype)
    inverse = y.unary("reciprocal")
    rough = x * inverse
    better = rough + _minus_product(x, rough, y) * inverse
    return where(abs(better) < np.inf, better, rough)


def _is_rounded(value: ir.Value, steps: int = 2) -> bool:
    """Whether `value` is rounded to a whole number, after at most `steps` sums and products."""
    for use in value.uses:
        user = use.owner.operation
        name = ops.name_of(user).removeprefix("aten.")
        cast = TensorType.of(user.result) if name == "to.dtype" else None
        if name in ("floor", "ceil", "round", "trunc") or (
            cast and not is_float(cast.dtype or "f")
        ):
            return True
        goes_on = steps > 0 and name.startswith(("add.", "sub.", "mul."))
        if goes_on and _is_rounded(user.result, steps - 1):
            return True
    return False


def _truncated(x: Tensor, y: Tensor, has_remainder: bool) -> tuple[Tensor, Tensor]:
    """The quotient rounded towards zero, and its remainder."""
    if not x.is_float:
        quotient = final(x.binary("div.Tensor_mode", y, "trunc"))
        return quotient, x - quotient * y
    dividend, divisor = abs(x), abs(y)
    if has_remainder:
        rest = final(dividend.binary("remainder.Tensor", divisor))
    else:
        rest = _positive_remainder(dividend, divisor)
    quotient = ((dividend - rest) / divisor).unary("round")
    return where((x < 0) ^ (y < 0), -quotient, quotient), where(x < 0, -rest, rest)


def _positive_remainder(x: Tensor, y: Tensor) -> Tensor:
    """Each step takes off about a mantissa's worth of the quotient, without rounding."""
    rest, inverse = x, y.unary("reciprocal")
    for _ in range(2):
        rest = _minus_product(rest, (rest * inverse).unary("floor"), y)
    rest = where(rest < 0, rest + y, where(rest >= y, rest - y, rest))
    return where(x < y, x, rest)


def _minus_product(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """`x - a * b` without rounding the product: halves of mantissas multiply exactly (Dekker)."""

    def halves(value: Tensor) -> tuple[Tensor, Tensor]:
        scaled = value * (2**27 + 1 if x.dtype == "f64" else 2**12 + 1)
        high = where(abs(scaled) < np.inf, scaled - (scaled - value), value)
        return high, value - high

    (a_high, a_low), (b_high, b_low) = halves(a), halves(b)
    product = a * b
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return x - product - error
