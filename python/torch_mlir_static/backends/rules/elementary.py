"""Functions from `exp`, `log` and `atan`, accurate for tiny and huge operands too."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, wraps

import numpy as np

from torch_mlir_static.backends.rules.functions import sign_bit
from torch_mlir_static.rewrite import Node, Rule, rule
from torch_mlir_static.rewrite.tensor import Tensor, where, working_float

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_LARGE = 1e9
"""From here on `x * x + 1` is `x * x`, in f64 too."""
_LAST_ERFC = 26
"""Beyond it, `erfc` is below the least f64."""


def _function(ops: str, keep: bool = False) -> Callable[[Callable[..., Tensor]], Rule[Tensor]]:
    """Makes a rule of a formula, which then sees operands in f32 or f64 only."""

    def make(formula: Callable[..., Tensor]) -> Rule[Tensor]:
        @wraps(formula)
        def rewrite(node: Node, *operands: Tensor) -> Tensor:
            dtype = node.result.dtype
            wide = (x.to(working_float(dtype)) for x in operands)
            return formula(node, *wide).to(dtype)

        return replace(rule(ops)(rewrite), keep=keep, dynamic=True)

    return make


def _polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """The constant term comes first."""
    total = x.constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _series(x: Tensor, term: Callable[[int], float], count: int) -> Tensor:
    """`count` terms are enough for f32, and twice as many for f64."""
    return _polynomial(x, [term(n) for n in range(count * 2 if x.dtype == "f64" else count)])


def _with_sign(size: Tensor, x: Tensor) -> Tensor:
    return where(x < 0, -size, size)


def _log1p(x: Tensor) -> Tensor:
    ratio = x / (x + 2)
    small = ratio * _series(ratio * ratio, lambda n: 2 / (2 * n + 1), 5)
    return where(abs(x) < 0.25, small, (x + 1).unary("log"))


@_function("log1p")
def log_of_successor(node: Node, x: Tensor) -> Tensor:
    """log1p(x) -> a series for a small x, which log(1 + x) would lose"""
    return _log1p(x)


@_function("expm1")
def exp_less_one(node: Node, x: Tensor) -> Tensor:
    """expm1(x) -> a series for a small x, which exp(x) - 1 would lose"""
    small = x * _series(x, lambda n: 1 / math.factorial(n + 1), 8)
    return where(abs(x) < 0.5, small, x.unary("exp") - 1)


@_function("sinh cosh")
def hyperbolic(node: Node, x: Tensor) -> Tensor:
    """sinh(x) -> (exp(x) - exp(-x)) / 2, by halves that do not overflow; a series for a small x"""
    root = (abs(x) * 0.5).unary("exp")
    rising, falling = root * 0.5 * root, (-abs(x)).unary("exp") * 0.5
    if node.name == "cosh":
        return rising + falling
    small = x * _series(x * x, lambda n: 1 / math.factorial(2 * n + 1), 5)
    return where(abs(x) < 1, small, _with_sign(rising - falling, x))


@_function("asinh acosh atanh")
def inverse_hyperbolic(node: Node, x: Tensor) -> Tensor:
    """asinh(x) -> log1p(x + x * x / (1 + sqrt(1 + x * x))), and likewise acosh and atanh"""
    if node.name == "atanh":
        return (_log1p(x) - _log1p(-x)) * 0.5
    size = x if node.name == "acosh" else abs(x)
    if node.name == "acosh":
        excess = x - 1 + (x - 1).unary("sqrt") * (x + 1).unary("sqrt")
    else:
        excess = size + x * x / ((x * x + 1).unary("sqrt") + 1)
    return _with_sign(where(size > _LARGE, size.unary("log") + math.log(2), _log1p(excess)), x)


@_function("asin acos")
def inverse_sine(node: Node, x: Tensor) -> Tensor:
    """asin(x) -> atan(x / sqrt(1 - x * x)); acos(x) -> 2 * atan(sqrt((1 - x) / (1 + x)))"""
    below, above = x.constant(1) - x, x + 1
    if node.name == "asin":
        return (x * (below * above).unary("rsqrt")).unary("atan")
    return (below.unary("sqrt") * above.unary("rsqrt")).unary("atan") * 2


@_function("atan2")
def angle(node: Node, y: Tensor, x: Tensor) -> Tensor:
    """atan2(y, x) -> atan(|y / x|), turned into the quadrant of the signs"""
    slope = where(~abs(x).eq(abs(y)), abs(y / x), (~x.eq(0)).to(x.dtype))
    size = slope.unary("atan")
    size = where(sign_bit(node, x), size.constant(math.pi) - size, size)
    return where(sign_bit(node, y), -size, size)


@_function("hypot", keep=True)
def hypotenuse(node: Node, x: Tensor, y: Tensor) -> Tensor:
    """hypot(x, y) -> max * sqrt(1 + (min / max)^2), which does not overflow"""
    long, short = abs(x).binary("maximum", abs(y)), abs(x).binary("minimum", abs(y))
    ratio = where(long > 0, short / long, 0)
    is_finite = ~(abs(x).eq(math.inf) | abs(y).eq(math.inf))
    return where(is_finite, long * (ratio * ratio + 1).unary("sqrt"), math.inf)


@_function("erfc", keep=True)
def error_complement(node: Node, x: Tensor) -> Tensor:
    """erfc(x) -> t * exp(-x * x + a polynomial in t), for t = 2 / (2 + |x|)"""
    t = x.constant(2) / (abs(x) + 2)
    offset, scale, coefficients = _erfc_exponent(22 if x.dtype == "f64" else 10)
    tail = t * (_polynomial(t * scale + offset, coefficients) - x * x).unary("exp")
    return where(x < 0, x.constant(2) - tail, tail)


@cache
def _erfc_exponent(degree: int) -> tuple[float, float, list[float]]:
    """The map of t onto -1 to 1, and the polynomial that interpolates the exponent there."""

    def exponent(t: float) -> float:
        return math.log(math.erfc(2 / t - 2) / t) + (2 / t - 2) ** 2

    domain = 2 / (2 + _LAST_ERFC), 1
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(exponent), degree, domain)
    offset, scale = fit.mapparms()
    return offset, scale, list(np.polynomial.chebyshev.cheb2poly(fit.coef))


@_function("logaddexp logaddexp2", keep=True)
def log_of_sum(node: Node, x: Tensor, y: Tensor) -> Tensor:
    """logaddexp(x, y) -> max + log1p(exp(-|x - y|)), where torch-mlir's overflows"""
    unit = math.log(2) if node.name == "logaddexp2" else 1
    gap = where(~x.eq(y), abs(x - y), 0)
    return x.binary("maximum", y) + (gap * -unit).unary("exp").unary("log1p") * (1 / unit)


@_function("log_sigmoid", keep=True)
def log_sigmoid(node: Node, x: Tensor) -> Tensor:
    """log_sigmoid(x) -> min(x, 0) - log1p(exp(-|x|)), where torch-mlir's underflows"""
    return x.binary("minimum", 0) - (-abs(x)).unary("exp").unary("log1p")


@rule("elu selu", keep=True, dynamic=True)
def exponential_unit(node: Node, x: Tensor, *options: float) -> Tensor:
    """elu(x) -> where(x > 0, x, expm1(x)), where torch-mlir's exp(x) - 1 loses a small x"""
    alpha, scale, input_scale = options or (SELU_ALPHA, SELU_SCALE, 1)
    x = x.to_working_float()
    below = (x * input_scale).unary("expm1") * (alpha * scale)
    return where(x > 0, x * scale, below).to(node.result.dtype)
