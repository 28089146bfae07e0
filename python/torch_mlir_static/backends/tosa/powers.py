"""`tosa.pow` is defined only for finite operands and a base above zero. PyTorch's is C's."""

import math

from torch_mlir_static.backends.tosa.values import Value, final, select
from torch_mlir_static.rewrite import Node, rule

_MAX_PRODUCT = 32
"""A whole exponent up to this becomes products, each of which adds a rounding."""


@rule("pow", "tosa", dynamic=True)
def power(node: Node[Value], x: Value, y: Value) -> Value:
    """pow(x, y) -> products, a root, or pow(|x|, y) with the undefined cases chosen around it"""
    if not x.is_float:
        node.decline("its base is an integer")
    base, exponent = x.splat, y.splat
    if exponent and math.isfinite(exponent) and x.shape == node.result.shape:
        return _to_constant(x, exponent)
    if base is not None and 0 < base < math.inf and base != 1:
        is_defined = abs(y) < math.inf
        return select(
            is_defined, _pow(x, select(is_defined, y, 1)), (y * math.log(base)).unary("exp")
        )
    return _to_any(x, y)


def _to_constant(x: Value, exponent: float) -> Value:
    if exponent == int(exponent):
        if abs(exponent) > _MAX_PRODUCT:
            return _to_any(x, x.constant(exponent))
        return _product(x if exponent > 0 else x.unary("reciprocal"), abs(int(exponent)))
    if abs(exponent) == 0.5:
        return _square_root(x) if exponent > 0 else x.unary("rsqrt")
    is_defined = (x > 0) & (x < math.inf)
    edge = (select(x > -math.inf, x, abs(x)).unary("log") * exponent).unary("exp")
    return select(is_defined, _pow(select(is_defined, x, 1), x.constant(exponent)), edge)


def _product(x: Value, count: int) -> Value:
    if count == 1:
        return x
    half = _product(x, count // 2)
    return half * half * x if count % 2 else half * half


def _square_root(x: Value) -> Value:
    """One step of Newton's method makes it exact for a square, as `floor(sqrt(n))` needs."""
    inverse = x.unary("rsqrt")
    rough = x * inverse
    better = rough + (x - rough * rough) * inverse * 0.5
    return select(better > 0, better, inverse.unary("reciprocal"))


def _to_any(x: Value, y: Value) -> Value:
    size, is_finite = abs(x), abs(y) < math.inf
    is_plain = (size > 0) & (size < math.inf)
    inside = _pow(select(is_plain, size, 1), select(is_finite, y, 1))
    result = select(is_plain & is_finite, inside, (size.unary("log") * y).unary("exp"))
    is_one = y.eq(0) | x.eq(1) | (size.eq(1) & abs(y).eq(math.inf))
    result = select(~is_one, result, 1)

    is_whole = y.unary("floor").eq(y)
    is_odd = is_whole & ~((y * 0.5).unary("floor") * 2).eq(y)
    has_sign = (x < 0) | (x.unary("reciprocal") < 0)
    result = select(has_sign & is_odd, result * -1, result)
    return select(is_whole | ~(is_plain & (x < 0)), result, math.nan)


def _pow(x: Value, y: Value) -> Value:
    return final(x.binary("pow", y))
