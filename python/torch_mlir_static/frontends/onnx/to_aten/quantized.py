"""The quantized ops, as integer and float arithmetic that every back end has.

torch-mlir turns them into PyTorch's quantized types, which need constant, per-tensor parameters.
"""

import math
from collections.abc import Callable

import numpy as np

from torch_mlir_static.frontends.onnx.to_aten.algebra import clamp, matmul, unary
from torch_mlir_static.frontends.onnx.to_aten.convolution import convolve
from torch_mlir_static.ir.types import NUMPY_NAMES
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

_EXACT_IN_F32 = 2**24
_LARGEST_CODE = 255
"""The largest magnitude of an 8-bit value less its zero point."""


@rule("QuantizeLinear", "onnx", dynamic=True)
def quantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """QuantizeLinear -> divide, round, shift and saturate"""
    if node.attributes.get("block_size") and DYNAMIC in x.shape:
        node.decline("its blocks lie along a dynamic shape")
    real = x.to(scale.dtype) / _spread(node, scale, x)
    return _to_codes(real.to("f32"), zero and _spread(node, zero.to("si32"), x), node.result.dtype)


@rule("DequantizeLinear", "onnx", dynamic=True)
def dequantize(node: Node, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """DequantizeLinear -> (x - zero) * scale"""
    if node.attributes.get("block_size") and DYNAMIC in x.shape:
        node.decline("its blocks lie along a dynamic shape")
    centred = x.to("si32") - _spread(node, zero.to("si32"), x) if zero else x.to("si32")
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
        return take(parameter, axis, np.arange(x.shape[axis]) // block)
    return _along(parameter, axis, x.rank)


def _centre(codes: Tensor, zero: Tensor | None) -> Tensor:
    return codes.to("si32") - zero.to("si32") if zero else codes.to("si32")


def _to_codes(real: Tensor, zero: Tensor | None, dtype: str) -> Tensor:
    """Round half to even, shift and saturate."""
    limits = np.iinfo(NUMPY_NAMES[dtype])
    rounded = unary("round", real)
    if zero:
        rounded = rounded + zero.to("f32")
    return clamp(rounded, float(limits.min), float(limits.max)).to("si32").to(dtype)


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
