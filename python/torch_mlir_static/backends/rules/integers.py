"""Integers and booleans: unsigned bytes, 64-bit sums, powers and bit operators."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.rules.promotion import COMPARISONS, as_tensor
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, Stage, aten, forms, rule
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.tensor import (
    BOOL,
    WIDE_UNSIGNED_CODES,
    Number,
    Operand,
    Tensor,
    cat,
    where,
)


@rule(
    forms("lt le gt ge add sub", "{}.Tensor") + "maximum minimum max min max.dim min.dim sort abs"
    " bitwise_right_shift.Tensor remainder.Tensor",
    stage=Stage.SIGNS,
    dynamic=True,
)
def widen(node: Node, *operands: Any) -> list[Tensor]:
    """max(x: ui8) -> to(max(to(x, si32)), ui8), as torch-mlir takes bytes and bools for signed"""
    narrow = operands[0].dtype
    if narrow not in ("ui8", BOOL):
        node.decline("its operand has a sign")
    return _in_type(node, operands, narrow, "si32")


@rule("constant_pad_nd cat", stage=Stage.SIGNS, dynamic=True)
def widen_bytes(node: Node, *operands: Any) -> list[Tensor]:
    """cat([x: ui8, y]) -> to(cat([to(x, si32), to(y, si32)]), ui8)"""
    if node.result.dtype != "ui8":
        node.decline("its result is not ui8")
    return _in_type(node, operands, "ui8", "si32")


@rule(
    forms("mul bitwise_and bitwise_or bitwise_xor bitwise_left_shift", "{}.Tensor")
    + "where.self broadcast_to embedding bitwise_not",
    stage=Stage.SIGNS,
    dynamic=True,
)
def as_signed(node: Node, *operands: Any) -> list[Tensor]:
    """where(c, x: ui8, y) -> to(where(c, to(x, si8), to(y, si8)), ui8): the same bits"""
    if node.result.dtype != "ui8":
        node.decline("its result is not ui8")
    return _in_type(node, operands, "ui8", "si8")


def sign_byte_literals(module: ir.Module) -> None:
    """literal: ui8 -> to(literal: si8, ui8), as torch-mlir's TOSA fails on a dense one."""
    for op in ops.find(module, "torch.vtensor.literal"):
        x = Tensor.of(Builder(op), op.result)
        if x and x.dtype == "ui8" and isinstance(op.attributes["value"], ir.DenseElementsAttr):
            aten.replace(
                op,
                [
                    x.constant(literals.elements(op.attributes["value"]), "si8")
                    .expand(x.shape)
                    .to("ui8")
                ],
            )


def sign_wide_literals(module: ir.Module) -> None:
    """literal: ui32 -> to(~literal: si32, ui32), as no conversion of torch-mlir takes the first.

    Without the inversion, they would fold the cast back into the literal.
    """
    for op in ops.find(module, "torch.vtensor.literal"):
        type = TensorType.of(op.result)
        if type and type.dtype in WIDE_UNSIGNED_CODES:
            builder, elements = Builder(op), literals.elements(op.attributes["value"])
            signed = elements.astype(f"int{8 * elements.itemsize}")
            literal = builder.literal(np.broadcast_to(~signed, type.sizes))
            bits = builder.op("aten.bitwise_not", literal.type, literal)
            options = WIDE_UNSIGNED_CODES[type.dtype], False, False, None
            op.result.replace_all_uses_with(builder.op("aten.to.dtype", type, bits, *options))
            op.erase()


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


@rule("to.dtype", dynamic=True)
def cast(node: Node, x: Tensor, _dtype: int, *options: Any) -> Tensor:
    """to(x: ui8, f32) -> to(to(x, si32) & 255, f32). Options that mean nothing here are dropped."""
    dtype = node.result.dtype
    if x.dtype == "ui8" and dtype not in ("ui8", "si8", BOOL):
        return (final(x.to("si32")) & 255).to(dtype)
    if x.is_float and dtype == "ui8":
        return x.to("si32").to(dtype)
    if not any(options) and x.dtype != dtype:
        node.decline("it is a plain cast")
    return x.to(dtype)


@rule(forms("add sub", "{}.Tensor", "{}.Scalar"))
def add_int64(node: Node, x: Tensor, y: Operand, alpha: Number) -> Tensor:
    """add(x: si64, y) -> sum(stack([x, y])), as torch-mlir's TOSA would add in 32 bits"""
    if node.result.dtype != "si64":
        node.decline("its result is not si64")
    factor = -alpha if node.name.startswith("sub") else alpha
    y = x.operand(y) if factor == 1 else x.operand(y) * factor
    return cat([term.expand(node.result.shape).unsqueeze(0) for term in (x, y)], 0).sum(0)


@rule("neg", dynamic=True)
def negate(node: Node, x: Tensor) -> Tensor:
    """neg(x: si64) -> mul(x, -1), as torch-mlir's linalg would go through f32"""
    if x.is_float:
        node.decline("its operand is a float")
    return x * -1


@rule("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar")
def power(node: Node, x: Operand, exponent: Operand, *, widest: str = "si64") -> Tensor:
    """pow(x: si64, 5) -> x * (x * x) * (x * x): squaring and multiplying, bit by bit

    It computes in no wider type than `widest`, in which the squares that it does not need wrap.
    """
    dtype = node.result.dtype
    if node.result.is_float:
        node.decline("its result is a float")
    base = as_tensor(node, x, widest if dtype == "si64" else dtype)
    return _by_squaring(base, exponent).expand(node.result.shape).to(dtype)


def _by_squaring(base: Tensor, exponent: Operand) -> Tensor:
    square, total = base, base.constant(1)
    if not isinstance(exponent, Tensor):
        for digit in reversed(f"{int(exponent):b}"):
            total, square = total * square if digit == "1" else total, square * square
        return total
    for bit in range(6):
        total, square = where((exponent & (1 << bit)).eq(0), total, total * square), square * square
    # Beyond that only the powers of 0, 1 and -1 fit in 64 bits, and those of the others are 0.
    return where(((exponent < 0) | (exponent > 63)) & ~abs(base).eq(1), total.constant(0), total)


@rule(
    forms("and lshift rshift", "__{}__.Scalar") + "__and__.Tensor __or__.Tensor bitwise_and.Scalar",
    dynamic=True,
)
def bit_operator(node: Node, x: Tensor, y: Operand) -> Tensor:
    """__lshift__.Scalar(x, 2) -> bitwise_left_shift.Tensor(x, literal(2))"""
    name = node.name.partition(".")[0].strip("_").removeprefix("bitwise_")
    name = {"lshift": "left_shift", "rshift": "right_shift"}.get(name, name)
    dtype = node.result.dtype
    return x.to(dtype).binary(f"bitwise_{name}.Tensor", as_tensor(node, y, dtype))


unregistered_bit_operator = replace(
    bit_operator.on(
        forms("or xor", "__{}__.Scalar", "bitwise_{}.Scalar")
        + forms("xor lshift rshift", "__{}__.Tensor")
        + forms("left right", "bitwise_{}_shift.Tensor_Scalar")
    ),
    keep=True,
)
"""The torch dialect does not have these."""
