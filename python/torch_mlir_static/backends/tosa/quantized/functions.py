"""The elementwise `aten` ops in NumPy, by which tables are filled."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules.elementary import SELU_ALPHA, SELU_SCALE
from torch_mlir_static.support.arrays import Array


def erf(x: Array) -> Array:
    return np.asarray(np.vectorize(math.erf, otypes=[float])(x))


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x.astype(np.float64))))


def gelu_gate(x: Array, approximation: str) -> Array:
    """`gelu(x) / x`."""
    if approximation == "tanh":
        return np.asarray((1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2)
    return np.asarray((1 + erf(x / math.sqrt(2))) / 2)


def _elu(x: Array, alpha: float, scale: float, input_scale: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x * input_scale)) * scale


def _clamp(x: Array, low: Any, high: Any) -> Array:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


_AS_IN_NUMPY = (
    "abs ceil cos cosh exp exp2 expm1 floor log log10 log1p log2 logical_and logical_not "
    "logical_or logical_xor maximum minimum round sign sin sinh sqrt square tan tanh trunc"
)
_BINARY: dict[str, Callable[..., Any]] = {
    "add": lambda x, y, alpha: x + y * alpha,
    "sub": lambda x, y, alpha: x - y * alpha,
    "rsub": lambda x, y, alpha: y - x * alpha,
    "mul": np.multiply,
    "div": np.divide,
    "remainder": np.remainder,
    "fmod": np.fmod,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"a{name}h": getattr(np, f"arc{name}h") for name in ("sin", "cos", "tan")},
    **{f"{name}.{form}": f for name, f in _BINARY.items() for form in ("Tensor", "Scalar")},
    **dict.fromkeys(("pow.Tensor_Scalar", "pow.Tensor_Tensor", "pow.Scalar"), np.float_power),
    **dict.fromkeys(("clamp", "clamp.Tensor"), _clamp),
    "bitwise_not": np.invert,
    "elu": _elu,
    "erf": erf,
    "gelu": lambda x, approximation: x * gelu_gate(x, approximation),
    "logit": lambda x, eps: (lambda p: np.log(p / (1 - p)))(_clamp(x, eps, eps and 1 - eps)),
    "neg": np.negative,
    "reciprocal": lambda x: 1 / x,
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "selu": lambda x: _elu(x, SELU_ALPHA, SELU_SCALE, 1),
    "sigmoid": sigmoid,
    "to.dtype": lambda x, *_: x,
    "where.self": np.where,
}
"""Each takes the op's operands. The caller casts the result."""
