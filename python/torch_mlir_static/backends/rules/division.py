"""Remainders and rounded division, exact for operands of either sign and any size."""

import math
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

_DIGITS = {"f32": 24, "f64": 53}
_STEPS_FOR_QUOTIENT, _STEPS_FOR_REST = 3, 11
"""Each step of a long division finds nearly half a mantissa of the quotient."""


@rule(forms("Tensor Scalar", "div.{}_mode"), dynamic=True)
def divide(node: Node, x: Tensor, y: Operand, mode: str | None = "floor") -> Tensor:
    """remainder(x, y) -> r = fmod(x, y); where(r and y differ in sign, r + y, r)

    Likewise fmod itself, and division rounded down, which subtracts 1 in the same places.
    """
    result, dtype = node.result.dtype, _final_type(node)
    wide = {"f16": "f32", "bf16": "f32", "ui8": "si32", "si8": "si32", "si16": "si32"}.get(dtype)
    is_quotient = node.name.startswith("div")
    # PyTorch divides 16-bit floats by a single number in f32, and else rounds after every step.
    is_single = not isinstance(y, Tensor) or set(y.shape) <= {1}
    steps_in = wide if wide == "f32" and is_quotient and is_single else dtype
    x = as_tensor(node, x, dtype).to(wide or dtype)
    y = as_tensor(node, y, steps_in).to(x.dtype)

    def rounded(step: Tensor) -> Tensor:
        return step.to(steps_in).to(step.dtype)

    if mode is None:
        return (x / y).to(result)
    if mode == "trunc" and x.is_float:
        ratio = rounded(x / y)
        return where(ratio < 0, ratio.unary("ceil"), ratio.unary("floor")).to(result)
    steps = _STEPS_FOR_QUOTIENT if is_quotient else _STEPS_FOR_REST
    quotient, rest = _truncated(x, y, 0 if node.target.has(Feature.FLOAT_REMAINDER) else steps)
    if mode == "trunc" or node.name.startswith("fmod"):
        return (quotient if mode == "trunc" else rest).to(result)
    crossed = ((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0))
    if node.name.startswith("remainder"):
        return where(crossed, rest + y, rest).to(result)
    if x.is_float and steps_in != x.dtype:
        quotient = rounded(rounded(x - rest) / y)
        quotient = rounded(where(crossed, quotient - 1, quotient))
        whole = quotient.unary("floor")
        quotient = where(quotient - whole > 0.5, whole + 1, whole)
    else:
        quotient = where(crossed, quotient - 1, quotient)
    if x.is_float:  # So large a quotient is whole. Infinity has no remainder, but may divide by 0.
        is_whole = (abs(x / y) >= 2.0 ** (_DIGITS[x.dtype] + 1)) & (abs(x) < np.inf)
        quotient = where(is_whole | y.eq(0), x / y, quotient)
    return quotient.to(result)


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
    x, y = as_tensor(node, x, _final_type(node)), as_tensor(node, y, _final_type(node))
    inverse = y.unary("reciprocal")
    rough = x * inverse
    better = rough + _minus_product(x, rough, y) * inverse
    return where(abs(better) < np.inf, better, rough).to(node.result.dtype)


def _final_type(node: Node) -> str:
    """The type that the target will compute the result in, whose digits the exact steps count."""
    narrows = node.result.dtype == "f64" and not node.target.has(Feature.FLOAT64_DIGITS)
    return "f32" if narrows else node.result.dtype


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


def _truncated(x: Tensor, y: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """The quotient rounded towards zero, and its remainder: in `steps`, or by the target's op."""
    if not x.is_float:
        quotient = final(x.binary("div.Tensor_mode", y, "trunc"))
        return quotient, x - quotient * y
    dividend, divisor = abs(x), abs(y)
    if not steps:
        rest = final(dividend.binary("remainder.Tensor", divisor))
    elif (size := abs(y.splat() or 0)) >= 1 and math.frexp(size)[0] == 0.5:
        rest = dividend - (dividend * (1 / size)).unary("floor") * size
    else:
        rest = _positive_remainder(dividend, divisor, steps)
    quotient = ((dividend - rest) / divisor).unary("round")
    return where((x < 0) ^ (y < 0), -quotient, quotient), where(x < 0, -rest, rest)


def _positive_remainder(x: Tensor, y: Tensor, steps: int) -> Tensor:
    """A long division in which nothing is rounded. It gives NaN if `steps` are too few."""
    rest, inverse, (high, low) = x, y.unary("reciprocal"), _halves(y)
    for _ in range(steps):
        digits = _leading((rest * inverse + 0.5).unary("floor"), _DIGITS[x.dtype] // 2 - 1)
        rest = rest - digits * high - digits * low
    rest = where(abs(rest) < y, where(rest < 0, rest + y, rest), math.nan)
    return where(x < y, x, rest)


def _leading(x: Tensor, digits: int) -> Tensor:
    """`x` rounded to so many binary digits (Veltkamp)."""
    scaled: Tensor = x * (2 ** (_DIGITS[x.dtype] - digits) + 1)
    return scaled - (scaled - x)


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    high = _leading(x, _DIGITS[x.dtype] // 2)
    high = where(abs(high) < np.inf, high, x)
    return high, x - high


def _minus_product(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """`x - a * b` without rounding the product: halves of mantissas multiply exactly (Dekker)."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product = a * b
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return x - product - error
