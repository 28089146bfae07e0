"""The quantize and dequantize ops of PyTorch's export flow, from their definitions.

Stock's TOSA takes unsigned bytes for signed there, and only its linalg has scales by channel.
"""

from typing import Any

from torch_mlir_static.legalize.promotion import as_tensor, result_type
from torch_mlir_static.legalize.rules import BACK_ENDS, STABLEHLO, TOSA, Node, Rewrite, Rule
from torch_mlir_static.legalize.tensor import Operand, Tensor


def quantize(
    node: Node, x: Tensor, scale: Operand, zero: Operand, low: int, high: int, _dtype: int
) -> Tensor:
    """quantize(x) -> to(clamp(round(x * (1 / scale)) + zero, low, high), dtype)"""
    steps = _in_steps(node, x, scale).unary("round")
    levels = _clamp(steps + as_tensor(node, zero, steps.dtype), low, high)
    return levels.to(node.result.dtype).reshape(*x.shape)


def dequantize(node: Node, x: Tensor, scale: Operand, zero: Operand | None, *_: Any) -> Tensor:
    """dequantize(x) -> (x - zero) * scale"""
    dtype = result_type(node.result, scale)
    steps = x.to(dtype) if zero is None else x.to(dtype) - as_tensor(node, zero, dtype)
    return (steps * as_tensor(node, scale, dtype)).to(node.result.dtype).reshape(*x.shape)


def fake_quantize(
    node: Node, x: Tensor, scale: Tensor, zero: Tensor, low: int, high: int
) -> Tensor:
    """fake_quantize(x) -> dequantize(quantize(x)). A float zero comes before rounding."""
    steps = _in_steps(node, x, scale)
    shift = zero.to(steps.dtype)
    levels = (steps + shift).unary("round") if zero.is_float else steps.unary("round") + shift
    return dequantize(node, _clamp(levels, low, high), scale, zero)


def _by_channel(rewrite: Rewrite) -> Rewrite:
    """`rewrite`, for the op that has a scale and a zero for each place along an axis."""

    def along_axis(
        node: Node, x: Tensor, scale: Tensor, zero: Tensor | None, axis: int, *rest: Any
    ) -> Any:
        shape = (scale.numel, *[1] * (x.rank - 1 - axis % x.rank))
        return rewrite(node, x, scale.reshape(*shape), zero and zero.reshape(*shape), *rest)

    return along_axis


def _in_steps(node: Node, x: Tensor, scale: Operand) -> Tensor:
    dtype = "f64" if isinstance(scale, Tensor) and scale.rank and scale.dtype == "f64" else "f32"
    inverse = scale.unary("reciprocal") if isinstance(scale, Tensor) else 1 / scale
    return x.to(dtype) * as_tensor(node, inverse, dtype)


def _clamp(x: Tensor, low: int, high: int) -> Tensor:
    return x.binary("maximum", low).binary("minimum", high)


def _rules(name: str, rewrite: Rewrite) -> tuple[Rule, ...]:
    name = f"quantized_decomposed.{name}"
    return (
        Rule(f"{name}_per_tensor", rewrite, TOSA, dynamic=True),
        Rule(f"{name}_per_tensor.tensor", rewrite, BACK_ENDS, dynamic=True),
        Rule(f"{name}_per_channel", _by_channel(rewrite), TOSA | STABLEHLO, dynamic=True),
    )


RULES = (
    *_rules("quantize", quantize),
    *_rules("dequantize", dequantize),
    Rule("fake_quantize_per_channel_affine", _by_channel(fake_quantize), BACK_ENDS, dynamic=True),
)
