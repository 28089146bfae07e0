"""The quantize and dequantize ops of PyTorch's export flow, from their definitions.

torch-mlir's TOSA takes unsigned bytes for signed there, and only its linalg has scales by channel.
"""

from collections.abc import Callable
from typing import Any

from torch_mlir_static.backends.rules.promotion import as_tensor
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.dtypes import result_type
from torch_mlir_static.rewrite.tensor import Operand, Tensor

_DIALECT = "quantized_decomposed"


@rule("quantize_per_tensor.tensor", _DIALECT, dynamic=True)
def quantize(
    node: Node, x: Tensor, scale: Operand, zero: Operand, low: int, high: int, _dtype: int
) -> Tensor:
    """quantize(x) -> to(clamp(round(x * (1 / scale)) + zero, low, high), dtype)"""
    steps = _in_steps(node, x, scale).unary("round")
    levels = _clamp(steps + as_tensor(node, zero, steps.dtype), low, high)
    return levels.to(node.result.dtype).reshape(*x.shape)


@rule("dequantize_per_tensor.tensor", _DIALECT, dynamic=True)
def dequantize(node: Node, x: Tensor, scale: Operand, zero: Operand | None, *_: Any) -> Tensor:
    """dequantize(x) -> (x - zero) * scale"""
    dtype = result_type(node.result, scale)
    steps = x.to(dtype) if zero is None else x.to(dtype) - as_tensor(node, zero, dtype)
    return (steps * as_tensor(node, scale, dtype)).to(node.result.dtype).reshape(*x.shape)


def _fake_quantize(
    node: Node, x: Tensor, scale: Tensor, zero: Tensor, low: int, high: int
) -> Tensor:
    """fake_quantize(x) -> dequantize(quantize(x)). A float zero comes before rounding."""
    steps = _in_steps(node, x, scale)
    shift = zero.to(steps.dtype)
    levels = (steps + shift).unary("round") if zero.is_float else steps.unary("round") + shift
    return dequantize(node, _clamp(levels, low, high), scale, zero)


quantize_by_number = quantize.on("quantize_per_tensor", _DIALECT)
dequantize_by_number = dequantize.on("dequantize_per_tensor", _DIALECT)


@rule("quantize_per_channel dequantize_per_channel", _DIALECT, dynamic=True)
def by_channel(
    node: Node, x: Tensor, scale: Tensor, zero: Tensor | None, axis: int, *rest: Any
) -> Tensor:
    """quantize_per_channel(x, axis) -> quantize(x), with a scale and a zero along that axis"""
    shape = (scale.numel, *[1] * (x.rank - 1 - axis % x.rank))
    whole = _BY_TENSOR[node.name.partition("_per_")[0]]
    return whole(node, x, scale.reshape(*shape), zero and zero.reshape(*shape), *rest)


fake_by_channel = by_channel.on("fake_quantize_per_channel_affine")

_BY_TENSOR: dict[str, Callable[..., Tensor]] = {
    "quantize": quantize,
    "dequantize": dequantize,
    "fake_quantize": _fake_quantize,
}


def _in_steps(node: Node, x: Tensor, scale: Operand) -> Tensor:
    dtype = "f64" if isinstance(scale, Tensor) and scale.rank and scale.dtype == "f64" else "f32"
    inverse = scale.unary("reciprocal") if isinstance(scale, Tensor) else 1 / scale
    return x.to(dtype) * as_tensor(node, inverse, dtype)


def _clamp(x: Tensor, low: int, high: int) -> Tensor:
    return x.binary("maximum", low).binary("minimum", high)
