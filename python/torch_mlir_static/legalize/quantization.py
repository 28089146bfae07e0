"""The quantize and dequantize ops of PyTorch's export flow, from their definitions.

Stock's TOSA takes unsigned bytes for signed there, and only its linalg has scales by channel.
"""

from typing import Any

from torch_mlir_static.legalize.promotion import as_tensor, result_type
from torch_mlir_static.legalize.rules import BACK_ENDS, STABLEHLO, TOSA, Node, Rewrite, Rule
from torch_mlir_static.legalize.tensor import Operand, Tensor


def quantize(node: Node, x: Tensor, scale: Operand, zero: Operand, *rest: Any) -> Tensor:
    """quantize(x) -> to(clamp(round(x * (1 / scale)) + zero, low, high), dtype)"""
    if "channel" in node.name:
        scale, zero, rest = _along(x, rest[0], scale), _along(x, rest[0], zero), rest[1:]
    return _levels(node, x, scale, zero, *rest[:2]).to(node.result.dtype)


def dequantize(node: Node, x: Tensor, scale: Operand, zero: Operand | None, *rest: Any) -> Tensor:
    """dequantize(x) -> (x - zero) * scale"""
    if "channel" in node.name:
        scale, zero = _along(x, rest[0], scale), zero and _along(x, rest[0], zero)
    return _values(node, x, scale, zero).to(node.result.dtype)


def fake_quantize(
    node: Node, x: Tensor, scale: Operand, zero: Operand, axis: int, low: int, high: int
) -> Tensor:
    """fake_quantize(x) -> dequantize(quantize(x)), in floats throughout"""
    scale, zero = _along(x, axis, scale), _along(x, axis, zero)
    return _values(node, _levels(node, x, scale, zero, low, high), scale, zero).to(x.dtype)


def _along(x: Tensor, axis: int, each: Any) -> Any:
    """One number for each channel, shaped to broadcast against `x`."""
    return each.reshape(each.numel, *[1] * (x.rank - 1 - axis % x.rank))


def _levels(node: Node, x: Tensor, scale: Operand, zero: Operand, low: int, high: int) -> Tensor:
    dtype = "f64" if isinstance(scale, Tensor) and scale.rank and scale.dtype == "f64" else "f32"
    inverse = scale.unary("reciprocal") if isinstance(scale, Tensor) else 1 / scale
    steps = (x.to(dtype) * as_tensor(node, inverse, dtype)).unary("round")
    return (steps + as_tensor(node, zero, dtype)).binary("maximum", low).binary("minimum", high)


def _values(node: Node, x: Tensor, scale: Operand, zero: Operand | None) -> Tensor:
    dtype = result_type(node.result, scale)
    steps = x.to(dtype) if zero is None else x.to(dtype) - as_tensor(node, zero, dtype)
    return steps * as_tensor(node, scale, dtype)


def _rules(name: str, rewrite: Rewrite) -> tuple[Rule, ...]:
    name = f"quantized_decomposed.{name}"
    return (
        Rule(f"{name}_per_tensor", rewrite, TOSA, dynamic=True),
        Rule(f"{name}_per_channel", rewrite, TOSA | STABLEHLO, dynamic=True),
        Rule(f"{name}_per_tensor.tensor", rewrite, BACK_ENDS, dynamic=True),
    )


RULES = (
    *_rules("quantize", quantize),
    *_rules("dequantize", dequantize),
    Rule("fake_quantize_per_channel_affine", fake_quantize, BACK_ENDS, dynamic=True),
)
