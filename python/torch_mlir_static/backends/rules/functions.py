"""Elementwise functions that a back end lacks or bends, from their definitions."""

import math

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, where


@rule("isfinite", dynamic=True)
def is_finite(node: Node, x: Tensor) -> Tensor:
    """isfinite(x) -> abs(x) < inf"""
    return abs(x) < math.inf if x.is_float else x.eq(x)


@rule("isclose", dynamic=True)
def is_close(node: Node, x: Tensor, y: Tensor, rtol: float, atol: float, nans: bool) -> Tensor:
    """isclose(x, y) -> x == y or abs(x - y) is finite and at most atol + rtol * abs(y)"""
    x, y = (x, y) if x.is_float else (x.to("f32"), y.to("f32"))
    gap = abs(x - y)
    close = x.eq(y) | ((gap < math.inf) & (gap <= abs(y) * rtol + atol))
    return close | (x.is_nan() & y.is_nan()) if nans else close


@rule("dropout", keep=True, dynamic=True)
def drop_all(node: Node, x: Tensor, chance: float, is_training: bool) -> Tensor:
    """dropout(x, 1) -> x * 0, which torch-mlir's decomposition would divide by 0"""
    if not is_training:
        return x
    return x * 0 if chance == 1 else node.decline("it keeps some elements")


@rule("native_dropout", keep=True, dynamic=True)
def dropout_with_mask(
    node: Node, x: Tensor, chance: float, is_training: bool | None
) -> list[Tensor]:
    """native_dropout(x, p) -> x * (uniform < 1 - p) / (1 - p); torch-mlir's is NaN for p = 1"""
    if is_training is False:
        return [x, ~(x < -math.inf)]
    like = x.to("f32")
    mask = like.emit("uniform", like, 0.0, 1.0, None) < 1 - chance
    return [x * mask.to(x.dtype) * (1 / (1 - chance) if chance < 1 else 1), mask]


@rule("signbit", keep=True, dynamic=True)
def sign_bit(node: Node, x: Tensor) -> Tensor:
    """signbit(x) -> x < 0 or 1 / x < 0, which finds -0.0 too"""
    return (x < 0) | (x.unary("reciprocal") < 0) if x.is_float else x < 0


@rule("copysign.Tensor", keep=True, dynamic=True)
def copy_sign(node: Node, x: Tensor, sign: Tensor) -> Tensor:
    """copysign(x, sign) -> where(signbit(sign), -abs(x), abs(x))"""
    size = abs(x.to(node.result.dtype))
    return where(sign.emit("signbit", sign, dtype=BOOL), -size, size)


@rule("relu", dynamic=True)
def relu(node: Node, x: Tensor) -> Tensor:
    """relu(x) -> clamp(x, 0, inf), as torch-mlir's TOSA takes no integers, and caps infinity"""
    return x.emit("clamp", x, 0.0, math.inf) if x.is_float else x.binary("maximum", 0)


@rule("maximum minimum", dynamic=True)
def extreme(node: Node, x: Tensor, y: Tensor) -> Tensor:
    """maximum(x, y) -> where(x > y or x is NaN, x, y), as torch-mlir's linalg drops NaN"""
    if not x.is_float:
        node.decline("integers have no NaN")
    return where((x > y if node.name == "maximum" else x < y) | x.is_nan(), x, y)


@rule("reciprocal", dynamic=True)
def reciprocal(node: Node, x: Tensor) -> Tensor:
    """reciprocal(x) -> 1 / x, as torch-mlir's linalg aborts on a zero"""
    return x.constant(1) / x


@rule("gelu", dynamic=True)
def gelu(node: Node, x: Tensor, approximation: str) -> Tensor:
    """gelu(x, "tanh") -> its formula, of which torch-mlir's linalg has a constant wrong"""
    if approximation != "tanh" or x.dtype not in ("f32", "f64"):
        node.decline("it is not the tanh form in f32 or f64")
    inner = (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)
    return x * 0.5 * (inner.unary("tanh") + 1)
