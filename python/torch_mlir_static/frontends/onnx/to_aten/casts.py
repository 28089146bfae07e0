"""Casts to the types that others carry, and between small floats and their bits."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from torch_mlir_static.frontends.onnx import carriers, protos
from torch_mlir_static.frontends.onnx.to_aten.algebra import unary
from torch_mlir_static.ir.types import NUMPY_NAMES, SMALL_FLOATS, SMALL_INTEGERS
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, DYNAMIC, Tensor, where

_POWERS = "f8E8M0FNU"
"""It has no mantissa, no sign and no zero."""
_LONGEST_STEP = 64
"""Of an exponent. An f32 does not hold the power of twice as much."""


@rule("Cast", "onnx", dynamic=True)
def cast(node: Node, x: Tensor) -> Tensor:
    """Cast to int16 or to a carried type, which torch-mlir lacks -> to.dtype, or rounding"""
    dtype = protos.element_of(node.attributes["to"]) or ""
    if dtype in SMALL_FLOATS:
        return rounded(node, x, dtype)
    if dtype in SMALL_INTEGERS:
        limits = ml_dtypes.iinfo(NUMPY_NAMES[dtype])
        low, high = int(limits.min), int(limits.max)
        return (((x.to("si32") - low) & (high - low)) + low).to("si8")
    if dtype in carriers.UNSIGNED and x.is_float:
        return _to_unsigned(x.to_working_float(), node.result.dtype)
    if dtype != "si16" and dtype not in carriers.UNSIGNED:
        node.decline("torch-mlir converts this form")
    return x.to(node.result.dtype)


def _to_unsigned(x: Tensor, carrier: str) -> Tensor:
    """The upper half of the range has the bits of the negative numbers."""
    if carrier == "si16":
        return x.to("si32").to(carrier)
    count = 2.0 ** int(carrier[2:])
    return where(x >= count / 2, unary("floor", x) - count, x).to(carrier)


def rounded(node: Node, x: Tensor, dtype: str) -> Tensor:
    """The nearest value of the small float `dtype`, as an f32. `node` says whether to saturate."""
    x, limits = x.to_working_float(), _limits(dtype)
    if dtype == _POWERS:
        return _to_power(node, x, limits).to("f32")
    largest = float(limits.max)
    overflow, nan, zero = np.array([np.inf, np.nan, -0.0], "f").astype(limits.dtype).astype(float)
    step = _binade(abs(x), limits)[0] * 2.0**-limits.nmant
    y = unary("round", _within(x, 2 * largest, 2 * largest) / step) * step
    y = _within(y, largest, largest if node.attributes.get("saturate", 1) else overflow)
    if not np.signbit(zero):
        y = where(~y.eq(0), y, 0)
    return (y if np.isnan(nan) else where(~x.is_nan(), y, 0)).to("f32")


def _within(x: Tensor, bound: float, beyond: float) -> Tensor:
    """A NaN stays."""
    return where(x > bound, x.constant(beyond), where(x < -bound, x.constant(-beyond), x))


def _to_power(node: Node, x: Tensor, limits: Any) -> Tensor:
    size, mode = abs(x), node.attributes.get("round_mode", "up")
    if mode not in ("up", "down", "nearest"):
        node.reject(f"it has the unknown round_mode {mode!r}")
    power, least, largest = _binade(size, limits)[0], float(limits.min), float(limits.max)
    if mode != "down":
        power = where(size > power if mode == "up" else size >= power * 1.5, power * 2, power)
    saturates = node.attributes.get("saturate", 1)
    below, above = map(x.constant, (least, largest) if saturates else (np.nan, np.nan))
    y = where((size > largest) | (power > largest), above, power)
    return where(x.is_nan(), x, where((size < least) | size.eq(0), below, y))


def _limits(dtype: str) -> Any:
    return ml_dtypes.finfo(NUMPY_NAMES[dtype])


def _binade(size: Tensor, limits: Any) -> tuple[Tensor, Tensor]:
    """The largest normal power of two up to `size`, and how often the least one doubles to it.

    A binary search is exact, where a logarithm is not. It starts from a power that is a normal f32.
    """
    start = max(limits.minexp, np.finfo(np.float32).minexp)
    long_steps, rest = divmod(limits.maxexp - start, _LONGEST_STEP)
    power, count = size.constant(2.0**start), size.constant(start - limits.minexp)
    for step in [_LONGEST_STEP] * long_steps + [2**n for n in reversed(range(rest.bit_length()))]:
        higher = power * 2.0**step
        is_reached = size >= higher
        power, count = where(is_reached, higher, power), where(is_reached, count + step, count)
    if start > limits.minexp:
        is_normal = size >= 2.0**start
        return where(is_normal, power, 2.0**limits.minexp), where(is_normal, count, 0)
    return power, count


@rule(carriers.DECODE, "onnx", dynamic=True)
def decode(node: Node, x: Tensor) -> Tensor:
    """The bits of a small float -> a look-up in the table of its values"""
    dtype = protos.element_of(node.attributes["to"]) or ""
    if dtype not in SMALL_FLOATS:
        return x
    count = 2 ** _limits(dtype).bits
    table = x.constant(np.arange(count, dtype=np.uint8).view(NUMPY_NAMES[dtype]), "f32")
    codes = x.to("si32") & (count - 1)
    if DYNAMIC in x.shape:
        return node.result.emit("index.Tensor", table, [codes.to("si64")])
    return take(table, 0, codes)


@rule(carriers.ENCODE, "onnx", dynamic=True)
def encode(node: Node, x: Tensor) -> Tensor:
    """The value of a small float -> its sign, exponent and mantissa"""
    if not x.is_float:
        return x
    dtype = protos.element_of(node.attributes["source"]) or ""
    limits, size = _limits(dtype), abs(x)
    power, count = _binade(size, limits)
    codes = count
    if dtype != _POWERS:
        codes = (count + size / power) * 2.0**limits.nmant
        codes = where(size < math.inf, codes, _code(math.inf, limits))
        is_negative = (x < 0) | (unary("reciprocal", x) < 0)
        codes = where(is_negative, codes + 2 ** (limits.bits - 1), codes)
    return where(~x.is_nan(), codes, _code(math.nan, limits)).to("si32").to("si8")


def _code(number: float, limits: Any) -> int:
    return int(np.array(number, np.float32).astype(limits.dtype).view(np.uint8))


@rule("BitCast", "onnx")
def bit_cast(node: Node, x: Tensor) -> Tensor:
    """BitCast of a float of 16 bits or more -> view.dtype"""
    if not node.target.has(Feature.BITCAST):
        node.refuse(f"{node.target} has no op that reads or writes the bits of a float")
    flat, dtype = x.flatten(), node.result.dtype
    return flat.emit("view.dtype", flat, DTYPE_CODES[dtype], dtype=dtype).reshape(*x.shape)
