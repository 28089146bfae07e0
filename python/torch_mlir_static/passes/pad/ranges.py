"""The least and the largest element that a static tensor can hold, from the ops that give it."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite.tensor import BOOL, is_float

Range = tuple[Any, Any]

_ANY: Range = (-math.inf, math.inf)
_MAX_DEPTH = 100
_MAX_LITERAL = 1 << 16
"""A larger literal is not read."""

_PICKING = """
    view reshape _unsafe_view flatten unflatten squeeze unsqueeze expand broadcast_to permute t
    transpose slice select index index_select gather embedding flip roll repeat clone contiguous
    detach alias amax amin max min median sort topk mean cummax cummin tensor_static_info_cast to
    _to_copy convert_element_type type_as item Int Float IntImplicit NumToTensor cat stack
"""
_PICKS = _PICKING.split()
"""Ops whose (first) result lies within the range of their first operand, but for a cast."""

_MONOTONE: dict[str, Callable[..., Any]] = {
    "add": lambda x, y, alpha=1: x + y * alpha,
    "sub": lambda x, y, alpha=1: x - y * alpha,
    "rsub": lambda x, y, alpha=1: y - x * alpha,
    "mul": operator.mul,
    "neg": operator.neg,
    **dict.fromkeys(("maximum", "clamp_min"), max),
    **dict.fromkeys(("minimum", "clamp_max"), min),
    **dict.fromkeys(
        ("clamp", "hardtanh"),
        lambda x, low, high: min(
            x if low is None else max(x, low), math.inf if high is None else high
        ),
    ),
    "relu": lambda x: max(x, 0),
    **{name: getattr(np, name) for name in ("ceil", "floor", "round", "trunc")},
}
"""Each rises or falls with each operand, so that its extremes are at the ends of their ranges."""

_LOGIC: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    **dict.fromkeys(("logical_and", "bitwise_and", "__and__"), min),
    **dict.fromkeys(("logical_or", "bitwise_or", "__or__"), max),
    **dict.fromkeys(("logical_not", "bitwise_not", "__not__"), operator.not_),
}
"""Likewise, for truths."""

_FIXED: dict[str, Range] = {
    **dict.fromkeys(("sigmoid", "softmax", "_softmax"), (0, 1)),
    **dict.fromkeys(("tanh", "sin", "cos", "sign", "erf"), (-1, 1)),
    **dict.fromkeys(("softplus", "sqrt"), (0, math.inf)),
}


def limits(dtype: str) -> Range:
    if dtype == BOOL or is_float(dtype):
        return (0, 1) if dtype == BOOL else _ANY
    info = np.iinfo(str(literals.numpy_dtype(dtype)))
    return info.min, info.max


class Ranges:
    """A NaN is in every range of floats."""

    def __init__(self) -> None:
        self._known: dict[ir.Value, Range] = {}

    def of(self, value: ir.Value, depth: int = 0) -> Range:
        if value not in self._known:
            op = ops.producer(value)
            with np.errstate(all="ignore"):
                found = _ANY if op is None or depth > _MAX_DEPTH else self._infer(op, value, depth)
            self._known[value] = _as_type(found, _dtype(value))
        return self._known[value]

    def _infer(self, op: ir.Operation, value: ir.Value, depth: int) -> Range:
        def operand(position: int) -> Range:
            if str(op.operands[position].type) == "!torch.none":
                return None, None
            return self.of(op.operands[position], depth + 1)

        def at_ends(function: Callable[..., Any], count: int = len(op.operands)) -> Range:
            return _hull(
                *itertools.starmap(function, itertools.product(*map(operand, range(count))))
            )

        name, dtype = [*ops.name_of(op).split("."), ""][:2][-1] or op.name[6:], _dtype(value)
        if op.name in ("torch.constant.int", "torch.constant.float", "torch.constant.bool"):
            return _hull(ops.constant(value))
        if op.name.endswith("view.dtype"):
            return _ANY
        if name == "literal" and 0 < _numel(value) <= _MAX_LITERAL:
            array = literals.read(value)
            return _ANY if array is None else _hull(array.min().item(), array.max().item())
        if name in ("argmax", "argmin") or (name in _PICKS and value != op.results[0]):
            return 0, _places(op)
        if name == "ListConstruct" or op.name.endswith(
            ("min.other", "max.other", "min.int", "max.int")
        ):
            return _hull(*itertools.chain(*map(operand, range(len(op.operands)))))
        if name in _PICKS or (name in ("all", "any", "Bool") and _numel(op.operands[0])):
            return operand(0)
        if dtype == BOOL:  # A NaN would spoil a comparison of floats.
            kinds = {_dtype(item) for item in op.operands}
            is_exact = kinds == {BOOL} or (len(name) == 2 and not any(map(is_float, kinds)))
            return at_ends(_LOGIC[name]) if name in _LOGIC and is_exact else _ANY
        if name in _MONOTONE:
            return at_ends(_MONOTONE[name])
        if name in ("div", "floor_divide") and operand(1)[0] > 0:
            low, high = at_ends(operator.truediv, 2)
            is_rounded = name != "div" or len(op.operands) > 2
            return (np.floor(low), np.ceil(high)) if is_rounded else (low, high)
        if name in ("sum", "cumsum"):
            count = _numel(op.operands[0]) // (1 if name == "cumsum" else max(_numel(value), 1))
            return _hull(0, *(end * count for end in operand(0)))
        match name:
            case "where":
                return _hull(*operand(1), *operand(2))
            case "masked_fill" | "constant_pad_nd":
                return _hull(*operand(0), *operand(2))
            case "exp":  # A back end's may be a little above the true one.
                return 0, np.exp(np.float64(operand(0)[1])) * 1.001
            case "abs":
                return 0, max(map(abs, operand(0)))
            case "remainder":
                return _hull(0, *(n - np.sign(n) * (not is_float(dtype)) for n in operand(1)))
        return _FIXED.get(name, _ANY)


def _hull(*numbers: Any) -> Range:
    if not numbers or any(n is None or math.isnan(n) for n in numbers):
        return _ANY
    return min(numbers), max(numbers)


def _as_type(found: Range, dtype: str) -> Range:
    """Floats round, and integers that overflow may be anything."""
    low, high = found
    if dtype == BOOL:
        return int(low > 0 or high < 0), int(low != 0 or high != 0)
    if is_float(dtype):
        with np.errstate(over="ignore"):
            rounded = np.array([float(low), float(high)]).astype(literals.numpy_dtype(dtype))
        return min(low, float(rounded[0])), max(high, float(rounded[1]))
    floor, ceiling = limits(dtype)
    return (int(low), int(high)) if floor <= low and high <= ceiling else (floor, ceiling)


def _dtype(value: ir.Value) -> str:
    if (type := TensorType.of(value)) is None:
        return {"!torch.int": "si64", "!torch.bool": BOOL}.get(str(value.type), "f64")
    is_real = literals.numpy_dtype(type.dtype) is not None and "complex" not in str(type.dtype)
    return str(type.dtype) if is_real else "f64"


def _shape(value: ir.Value) -> tuple[int, ...]:
    """A number has no dims. A size that is not known counts as huge."""
    shape = () if (type := TensorType.of(value)) is None else type.shape
    return tuple(1 << 62 if n is None else n for n in ((None,) if shape is None else shape))


def _numel(value: ir.Value) -> int:
    return math.prod(_shape(value))


def _places(op: ir.Operation) -> int:
    """The last place that an index into the first operand of `op` can name."""
    shape = _shape(op.operands[0])
    dim = op.operands[2 if "topk" in op.name else 1] if "stable" not in op.name else op.operands[2]
    is_known = (producer := ops.producer(dim)) is not None and producer.name == "torch.constant.int"
    return (shape[ops.constant(dim)] if is_known and shape else math.prod(shape)) - 1
