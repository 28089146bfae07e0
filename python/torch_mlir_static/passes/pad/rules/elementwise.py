"""Ops in which each element depends on those at its own place alone. Padding does them no harm."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.reals import precise
from torch_mlir_static.passes.pad.sizes import Size
from torch_mlir_static.passes.pad.values import (
    VANISHING,
    Op,
    Padded,
    Real,
    Scalar,
    Shape,
    again,
    again_many,
    as_tensor,
    as_value,
    padded_in,
)
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.dtypes import result_type, tensor_form
from torch_mlir_static.rewrite.tensor import BOOL, Number, Tensor, is_float, where

_KEEP_ZERO = (
    "abs neg relu relu6 leaky_relu gelu silu tanh sin sqrt square sign floor ceil round trunc erf "
)
_DIVISIONS = forms("remainder fmod", "{}.Tensor") + "div.Tensor_mode floor_divide "
_WITH_NUMBER = (
    forms("add sub mul div remainder fmod eq ne lt le gt ge", "{}.Scalar")
    + "div.Scalar_mode pow.Tensor_Scalar "
)
_QUANTIZED = "quantized_decomposed.{}"
_OTHERS = (
    "acos acosh asin asinh atan atanh cos cosh sinh tan exp exp2 expm1 log log2 log10 log1p erfc "
    "erfinv rsqrt reciprocal sgn signbit frac fix sigmoid logit log_sigmoid softplus elu selu celu "
    "mish hardtanh hardsigmoid hardswish hardshrink softshrink threshold isnan isinf isfinite "
    "isneginf isposinf nan_to_num deg2rad rad2deg special_expm1 round.decimals logical_not "
    "bitwise_not logical_and logical_or logical_xor maximum minimum fmax fmin max.other min.other "
    "atan2 hypot logaddexp logaddexp2 heaviside isclose addcmul addcdiv pow.Tensor_Tensor "
    "floor_divide.Scalar xlogy.Tensor copysign.Tensor ldexp.Tensor lerp.Tensor lerp.Scalar "
    "clamp.Tensor clamp_min.Tensor clamp_max.Tensor rand_like bernoulli.p "
    "randn_like dropout uniform normal_functional bernoulli fake_quantize_per_tensor_affine "
    + forms("add sub mul div eq ne lt le gt ge __and__ __or__ __xor__", "{}.Tensor")
    + forms("and or xor left_shift right_shift", "bitwise_{}.Tensor")
    + forms("and or xor", "bitwise_{}.Scalar")
    + forms("and or xor lshift rshift", "__{}__.Scalar")
    + forms("left right", "bitwise_{}_shift.Tensor_Scalar")
    + "__lshift__.Tensor __rshift__.Tensor absolute float_power.Tensor_Tensor "
    + "pow.Scalar rsub.Scalar "
)


@rule(
    forms(_KEEP_ZERO + _DIVISIONS + _WITH_NUMBER + _OTHERS, "aten.{}")
    + forms(forms("quantize dequantize", "{}_per_tensor", "{}_per_tensor.tensor"), _QUANTIZED)
    + "prims.sqrt valsem.aten.bernoulli.float",
    dialect="",
    scalars=True,
)
def each(node: Op, *operands: Any) -> Padded:
    """add(x, y) -> add(x, y) at the bounds. An integer divisor is kept from 0."""
    mapping = _fill_mapping(node.name, operands)
    if mapping:
        operands = operands[0].preferably(mapping[0]), *operands[1:]
    scope, tensors = node.result.scope, padded_in(operands)
    shape = shaping.common_shape(scope, *(x.shape for x in tensors))
    if _can_skip_view(tensors, shape):
        unviewed = [x.viewed if isinstance(x, Padded) and x.shape == shape else x for x in operands]
        return shaping.reshape(each(node, *unviewed), shape)
    given = [shaping.stretched(x, shape) if isinstance(x, Padded) else x for x in operands]
    if node.name in (*_WITH_NUMBER.split(), "rsub.Scalar") and isinstance(given[1], Size | Real):
        pair = [given[0], _beside(operands[0], given[1])][:: -1 if "rsub" in node.name else 1]
        name = tensor_form(node.name).replace("rsub", "sub")
        given = _safe(name, [*pair, *as_value(scope, given[2:])])
        return tensors[0].like(tensors[0].tensor.emit(name, *given, dtype=node.result.dtype))
    result = again(node, shape, *_safe(node.name, given))
    if mapping:
        axes = (axis for axis, fill in tensors[0].fills.items() if fill == mapping[0])
        return replace(result, fills=dict.fromkeys(axes, mapping[1]))
    return result


@rule("native_dropout")
def dropout_with_mask(node: Op, x: Padded, *_: Any) -> list[Padded]:
    """native_dropout(x) -> native_dropout(x) at the bounds"""
    return again_many(node, [x.shape, x.shape], x)


def _fill_mapping(name: str, operands: Sequence[Any]) -> tuple[Number, Number] | None:
    """A fill of the first operand, and what the op makes of it."""
    if name == "eq.Scalar" and operands[1] == -math.inf:  # As attention finds its empty rows.
        return -math.inf, True
    return (0, 0) if name in _KEEP_ZERO.split() else None


def _safe(name: str, operands: list[Any]) -> list[Any]:
    """A division of integers by zero traps on some machines, in the padding too."""
    if name not in _DIVISIONS.split() or is_float(result_type(*operands[:2])):
        return operands
    x, divisor, *rest = operands
    return [x, where(~divisor.eq(0), divisor, 1), *rest]


def _beside(x: Padded, number: Scalar) -> Tensor:
    """`number` as a tensor of the type that it would be promoted to with `x`."""
    sample = 0.0 if isinstance(number, Real | float) else 0
    dtype = result_type(x.tensor, sample)
    if isinstance(number, Real) and dtype == "f64":
        return precise(x.scope, number, dtype)
    return as_tensor(x.scope, number, dtype)


def _can_skip_view(tensors: list[Padded], shape: Shape) -> bool:
    """Whether the op can run in the shape that its large operands had before a reshape."""
    large = [x for x in tensors if x.shape == shape]
    inner = large[0].viewed.shape if large and large[0].viewed else None
    if inner is None or any(x.viewed is None or x.viewed.shape != inner for x in large):
        return False
    rank = max((x.rank for x in tensors if x.shape != shape), default=0)
    return not rank or (rank < len(inner) and inner[-rank:] == shape[-rank:])


@rule(
    forms("clone contiguous detach alias lift_fresh_copy resolve_conj resolve_neg", "aten.{}")
    + "tensor_static_info_cast prims.view_of",
    dialect="",
)
def identity(node: Op, x: Padded, *_: Any) -> Padded:
    """clone(x) -> x"""
    return x


@rule(
    forms("dtype dtype_layout device prim_Device other", "aten.to.{}")
    + "aten._to_copy aten.type_as prims.convert_element_type",
    dialect="",
)
def cast(node: Op, x: Padded, *_: Any) -> Padded:
    """to(x, int) -> to(x with 0 in its padding, int)"""
    dtype = node.result.dtype
    return shaping.reshape(x.viewed.to(dtype), x.shape) if x.viewed else x.to(dtype)


@rule("copy fill.Tensor")
def copy(node: Op, x: Padded, source: Padded, *_: Any) -> Padded:
    """copy(x, y) -> y, in the shape and type of x"""
    return shaping.expand(source.to(x.dtype), x.shape)


@rule(
    forms("self Scalar ScalarSelf ScalarOther", "where.{}")
    + "masked_fill.Scalar masked_fill.Tensor",
    scalars=True,
)
def choice(node: Op, *operands: Any) -> Padded:
    """masked_fill(x, mask, n) -> where(mask, n as a tensor, x)"""
    scope, dtype = node.result.scope, node.result.dtype
    mask, *sides = (*operands[1:], operands[0]) if node.name.startswith("masked") else operands
    shape = shaping.common_shape(scope, *(x.shape for x in padded_in(operands)))
    chosen, other = (
        shaping.stretched(x, shape).to(dtype)
        if isinstance(x, Padded)
        else as_tensor(scope, x, dtype)
        for x in sides
    )
    flags, fills = shaping.stretched(mask, shape).to(BOOL), {}
    if isinstance(sides[1], Padded) and sides[1].shape == shape and _is_zero(sides[0]):
        # A choice between whole rows and 0, as after the softmax of attention.
        rows = ((1,) * len(shape) + mask.shape)[-len(shape) :]
        kept = sides[1].fills.items()
        fills = {axis: fill for axis, fill in kept if fill in (0, VANISHING) and rows[axis] == 1}
    return Padded.of(scope, where(flags, chosen, other), shape, fills)


def _is_zero(x: Padded | Scalar) -> bool:
    if not isinstance(x, Padded):
        return x == 0
    maker = ops.producer(x.stored.value)
    is_spread = maker is not None and ops.name_of(maker) == "aten.broadcast_to"
    array = literals.read(maker.operands[0] if maker and is_spread else x.stored.value)
    return array is not None and not array.any()


@rule("clamp clamp_min clamp_max", scalars=True)
def clamp(node: Op, x: Padded, *limits: Any) -> Padded:
    """clamp(x, 0, n) -> minimum(maximum(x, 0), n as a tensor)"""
    if not any(isinstance(limit, Size | Real) for limit in limits):
        return each(node, x, *limits)
    tensor = x.tensor.to(node.result.dtype)
    names = ["minimum"] if node.name == "clamp_max" else ["maximum", "minimum"]
    for name, limit in zip(names, limits, strict=False):
        if limit is not None:
            tensor = tensor.binary(name, as_tensor(x.scope, limit, tensor.dtype))
    return x.like(tensor)


@rule("prelu fake_quantize_per_channel_affine isin.Tensor_Tensor")
def with_table(node: Op, x: Padded, *rest: Any) -> Padded:
    """prelu(x, weight) -> the same at the bounds, where only x has padding"""
    if not all(table.is_static for table in padded_in(rest)):
        node.refuse("only its first operand may have padding")
    return again(node, x.shape)
