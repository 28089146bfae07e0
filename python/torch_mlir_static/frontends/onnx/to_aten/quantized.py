"""The quantized ops: as PyTorch's quantize and dequantize, or else as arithmetic.

PyTorch's ops are the form that back ends know. They need constant parameters, and have no blocks.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.rules.quantization import DIALECT, DIVIDES
from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.carriers import carrier
from torch_mlir_static.frontends.onnx.to_aten.algebra import clamp, matmul, unary
from torch_mlir_static.frontends.onnx.to_aten.casts import rounded
from torch_mlir_static.frontends.onnx.to_aten.convolution import convolve
from torch_mlir_static.ir.types import NUMPY_NAMES, SMALL_FLOATS, SMALL_INTEGERS, TensorType
from torch_mlir_static.passes import MAX_ELEMENTS
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, DYNAMIC, Tensor, where
from torch_mlir_static.support.arrays import Array

_BYTES = ("si8", "ui8")
_EXACT_IN_F32 = 2**24
_LARGEST_CODE = 255
"""The largest magnitude of an 8-bit value less its zero point."""


@rule("QuantizeLinear", "onnx", dynamic=True)
def quantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """QuantizeLinear -> quantize_per_tensor, or divide, round, shift and saturate"""
    dtype = protos.element_of(node.attributes.get("output_dtype", 0)) or node.result.dtype
    known = _constants(node, scale, zero)
    if known and scale.numel == 1 and x.dtype == "f32" and dtype in (*_BYTES, *SMALL_INTEGERS):
        parameters = *(array.item() for array in known), *_range(dtype)
        codes = _convert("quantize_per_tensor", x, node.result.dtype, *parameters)
        codes.value.owner.attributes[DIVIDES] = ir.UnitAttr.get(x.value.context)
        return codes
    precision = protos.element_of(node.attributes.get("precision", 0)) or scale.dtype
    real = x.to(precision) / _spread(node, scale, x).to(precision)
    if dtype in SMALL_FLOATS:
        real = real.to_working_float()
        return rounded(node, real + _spread(node, zero, x).to(real.dtype) if zero else real, dtype)
    if zero:
        zero = _spread(node, zero.to("si32") & 0xFFFF if dtype == "ui16" else zero.to("si32"), x)
    return _to_codes(real.to("f32"), zero, dtype)


@rule("DequantizeLinear", "onnx", dynamic=True)
def dequantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """DequantizeLinear -> dequantize_per_tensor or dequantize_per_channel, or (x - zero) * scale"""
    known = _constants(node, scale, zero)
    if known and node.result.dtype == "f32" and x.dtype in (*_BYTES, "si32"):
        if scale.numel == 1:
            return _dequantized(x, *(array.item() for array in known))
        axis = node.attributes.get("axis", 1) % x.rank
        return _convert("dequantize_per_channel", x, "f32", *known, axis, *_range(x.dtype), None)
    wide = "f32" if x.is_float else "si32"
    centred = x.to(wide) - _spread(node, zero.to(wide), x) if zero else x.to(wide)
    return (centred.to("f32") * _spread(node, scale, x).to("f32")).to(node.result.dtype)


@rule("DynamicQuantizeLinear", "onnx", dynamic=True)
def dynamic_quantize(node: Node, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """DynamicQuantizeLinear -> quantize by the input's own range"""
    low = clamp(x.emit("min", x, shape=()), None, 0.0)
    high = clamp(x.emit("max", x, shape=()), 0.0, None)
    scale = where(high > low, (high - low) / 255, 1)
    zero = clamp(unary("round", unary("neg", low) / scale), 0.0, 255.0).to("si32")
    return _to_codes(x / scale, zero, "ui8"), scale, zero.to("ui8")


@rule("MatMulInteger", "onnx", dynamic=True)
def matmul_integer(
    node: Node, a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    """MatMulInteger -> an exact product of the centred codes"""
    depth = max(a.shape[-1], b.shape[max(b.rank - 2, 0)])
    if not node.target.has(Feature.INTEGER_MATMUL) and depth == DYNAMIC:
        node.decline("the length of its sums is dynamic")
    a, b = _centre(a, a_zero and _per_row(a_zero)), _centre(b, b_zero)
    # TOSA has no product of 32-bit integers, and its 8-bit one takes only constant zero points.
    return (
        matmul(a, b) if node.target.has(Feature.INTEGER_MATMUL) else _in_floats(matmul, a, b, depth)
    )


@rule("ConvInteger", "onnx")
def conv_integer(
    node: Node, x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> Tensor:
    """ConvInteger -> an exact convolution of the centred codes"""
    x, w = _centre(x, x_zero), _centre(w, w_zero and _along(w_zero, 0, w.rank))
    return _in_floats(lambda a, b: convolve(node, a, b), x, w, math.prod(w.shape[1:]))


@rule("QLinearMatMul", "onnx", dynamic=True)
def qlinear_matmul(node: Node, *operands: Tensor) -> Tensor:
    """QLinearMatMul -> MatMulInteger, rescaled"""
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = operands
    sums = matmul_integer(node, a, b, a_zero, b_zero)
    factor = _per_row(a_scale).to("f32") * b_scale.to("f32") / scale.to("f32")
    return _to_codes(sums.to("f32") * factor, zero.to("si32"), node.result.dtype)


@rule("QLinearConv", "onnx")
def qlinear_conv(node: Node, *operands: Tensor) -> Tensor:
    """QLinearConv -> ConvInteger, rescaled"""
    x, x_scale, x_zero, w, w_scale, w_zero, scale, zero, *bias = operands
    sums = conv_integer(node, x, w, x_zero, w_zero)
    if any(bias):
        sums = sums + _along(bias[0], 1, x.rank)
    factor = x_scale * _along(w_scale, 1, x.rank) / scale
    return _to_codes(sums.to("f32") * factor, zero.to("si32"), node.result.dtype)


def _constants(node: Node, scale: Tensor, zero: Tensor | None) -> tuple[Array, Array] | None:
    """The scales and the zero points, if PyTorch's ops can hold them."""
    scales = scale.literal()
    if scales is None or scale.dtype != "f32" or node.attributes.get("block_size"):
        return None
    zeros = zero.literal() if zero else np.zeros(scales.shape)
    return (scales, zeros.astype(np.int64)) if zeros is not None and (scales > 0).all() else None


def _range(dtype: str) -> tuple[int, int, int]:
    limits = ml_dtypes.iinfo(NUMPY_NAMES[dtype])
    return int(limits.min), int(limits.max), DTYPE_CODES[carrier(dtype)]


def _convert(name: str, x: Tensor, dtype: str, *parameters: Any) -> Tensor:
    type = TensorType(tuple(None if size == DYNAMIC else size for size in x.shape), dtype)
    return replace(
        x, value=x.builder.op(f"{DIALECT}.{name}", type, x.value, *parameters), dtype=dtype
    )


def _dequantized(x: Tensor, scale: float, zero: int) -> Tensor:
    return _convert("dequantize_per_tensor", x, "f32", scale, zero, *_range(x.dtype), None)


def _along(parameter: Tensor, dim: int, rank: int) -> Tensor:
    """One value for the whole tensor, or one for each place along `dim`, shaped to broadcast."""
    if parameter.numel == 1:
        return parameter.reshape()
    return parameter.reshape(parameter.numel, *[1] * (rank - 1 - dim % rank))


def _per_row(parameter: Tensor) -> Tensor:
    return _along(parameter, 0, 2) if parameter.rank == 1 else parameter


def _spread(node: Node, parameter: Tensor, x: Tensor) -> Tensor:
    """A scale or zero point for the whole of `x`, for each channel or for each block."""
    axis, block = node.attributes.get("axis", 1), node.attributes.get("block_size", 0)
    if block:
        if x.shape[axis] == DYNAMIC:
            node.refuse("its blocks lie along a size that varies")
        return take(parameter, axis, np.arange(x.shape[axis]) // block)
    return _along(parameter, axis, x.rank)


def _centre(codes: Tensor, zero: Tensor | None) -> Tensor:
    if codes.numel <= MAX_ELEMENTS and codes.literal() is not None:
        codes = _dequantized(codes, 1.0, 0)  # A cast would be folded, and store it 32 bits wide.
    return codes.to("si32") - zero.to("si32") if zero else codes.to("si32")


def _to_codes(real: Tensor, zero: Tensor | None, dtype: str) -> Tensor:
    """Round half to even, shift and saturate."""
    low, high, _ = _range(dtype)
    whole = unary("round", real)
    if zero:
        whole = whole + zero.to("f32")
    return clamp(whole, float(low), float(high)).to("si32").to(carrier(dtype))


def _in_floats(
    product: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor, depth: int
) -> Tensor:
    """An integer `product` whose sums have `depth` terms, computed exactly in f32.

    Where a sum could outgrow the integers that f32 holds, `a` is taken a few bits at a time.
    """
    room = _EXACT_IN_F32 // (_LARGEST_CODE * max(depth, 1))
    base = 2 ** max(room.bit_length() - 1, 1)
    rest, b = a.to("f32"), b.to("f32")
    total, weight = None, 1
    while True:
        is_last = weight * base > _LARGEST_CODE
        higher = rest if is_last else unary("floor", rest * (1 / base))
        part = product(rest if is_last else rest - higher * base, b).to("si32")
        total = part if total is None else total + part * weight
        if is_last:
            return total
        rest, weight = higher, weight * base
