"""Ops in which each element depends on those at its own place alone. Padding does them no harm."""

from dataclasses import replace
from typing import Any

from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.sizes import Size
from torch_mlir_static.passes.pad.values import (
    Op,
    Padded,
    Real,
    Scalar,
    Shape,
    again,
    as_tensor,
    as_value,
    padded_in,
)
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.dtypes import result_type, tensor_form
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, is_float, where

_KEEP_ZERO = (
    "abs neg relu relu6 leaky_relu gelu silu tanh sin sqrt square sign floor ceil round trunc erf "
    "to.dtype to.dtype_layout to.device to.prim_Device _to_copy "
)
_DIVISIONS = forms("remainder fmod", "{}.Tensor") + "div.Tensor_mode floor_divide "
_WITH_NUMBER = (
    forms("add sub mul div remainder fmod eq ne lt le gt ge", "{}.Scalar")
    + "div.Scalar_mode pow.Tensor_Scalar "
)
_OTHERS = (
    "acos acosh asin asinh atan atanh cos cosh sinh tan exp exp2 expm1 log log2 log10 log1p erfc "
    "erfinv rsqrt reciprocal sgn signbit frac fix sigmoid logit log_sigmoid softplus elu selu celu "
    "mish hardtanh hardsigmoid hardswish hardshrink softshrink threshold isnan isinf isfinite "
    "isneginf isposinf nan_to_num deg2rad rad2deg special_expm1 round.decimals logical_not "
    "bitwise_not logical_and logical_or logical_xor maximum minimum fmax fmin max.other min.other "
    "atan2 hypot logaddexp logaddexp2 heaviside isclose addcmul addcdiv pow.Tensor_Tensor "
    "floor_divide.Scalar xlogy.Tensor copysign.Tensor ldexp.Tensor lerp.Tensor lerp.Scalar "
    "where.self clamp.Tensor clamp_min.Tensor clamp_max.Tensor masked_fill.Tensor rand_like "
    "randn_like dropout uniform normal_functional bernoulli fake_quantize_per_tensor_affine "
    + forms("add sub mul div eq ne lt le gt ge __and__ __or__ __xor__", "{}.Tensor")
    + forms("and or xor left_shift right_shift", "bitwise_{}.Tensor")
    + forms("and or xor", "bitwise_{}.Scalar")
    + forms("and or xor lshift rshift", "__{}__.Scalar")
    + "pow.Scalar rsub.Scalar "
)


@rule(
    forms(_KEEP_ZERO + _DIVISIONS + _WITH_NUMBER + _OTHERS, "aten.{}")
    + "prims.convert_element_type prims.sqrt",
    dialect="",
    scalars=True,
)
def each(node: Op, *operands: Any) -> Padded:
    """add(x, y) -> add(x, y) at the bounds. An integer divisor is kept from 0."""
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
    if node.name in _KEEP_ZERO.split():
        return replace(result, fills={a: 0 for a, fill in tensors[0].fills.items() if fill == 0})
    return result


def _safe(name: str, operands: list[Any]) -> list[Any]:
    """A division of integers by zero traps on some machines, in the padding too."""
    if name not in _DIVISIONS.split() or is_float(result_type(*operands[:2])):
        return operands
    x, divisor, *rest = operands
    return [x, where(~divisor.eq(0), divisor, 1), *rest]


def _beside(x: Padded, number: Scalar) -> Tensor:
    """`number` as a tensor of the type that it would be promoted to with `x`."""
    sample = 0.0 if isinstance(number, Real | float) else 0
    return as_tensor(x.scope, number, result_type(x.tensor, sample))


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


@rule("type_as to.other")
def cast_like(node: Op, x: Padded, *_: Any) -> Padded:
    """type_as(x, y) -> to(x, the type of y)"""
    return x.like(x.tensor.to(node.result.dtype))


@rule("copy fill.Tensor")
def copy(node: Op, x: Padded, source: Padded, *_: Any) -> Padded:
    """copy(x, y) -> y, in the shape and type of x"""
    return shaping.expand(source.like(source.tensor.to(x.dtype)), x.shape)


@rule("where.Scalar where.ScalarSelf where.ScalarOther masked_fill.Scalar", scalars=True)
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
    return mask.like(where(shaping.stretched(mask, shape).to(BOOL), chosen, other), shape)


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


@rule("prelu bucketize.Tensor fake_quantize_per_channel_affine isin.Tensor_Tensor")
def with_table(node: Op, x: Padded, *rest: Any) -> Padded:
    """prelu(x, weight) -> the same at the bounds, where only x has padding"""
    if not all(table.is_static for table in padded_in(rest)):
        node.refuse("only its first operand may have padding")
    return again(node, x.shape)
