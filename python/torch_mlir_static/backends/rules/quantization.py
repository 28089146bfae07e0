"""The quantize and dequantize ops that both frontends produce, from their definitions.

torch-mlir's TOSA takes unsigned bytes for signed there, and only its linalg has scales by channel.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from torch_mlir import ir

from torch_mlir_static.backends.rules.promotion import as_tensor
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Node, driver, rule
from torch_mlir_static.rewrite.dtypes import result_type
from torch_mlir_static.rewrite.tensor import Operand, Tensor

DIALECT = "quantized_decomposed"
DIVIDES = "torch_static.divides"
"""The attribute of a quantize op that divides by its scale, as ONNX's does."""

_HELD = "torch_static.held"


def is_conversion(op: ir.Operation) -> bool:
    return bool(op.name.startswith(f"torch.{DIALECT}."))


@rule("quantize_per_tensor quantize_per_tensor.tensor", DIALECT, dynamic=True)
def quantize(
    node: Node, x: Tensor, scale: Operand, zero: Operand, low: int, high: int, _dtype: int
) -> Tensor:
    """quantize(x) -> to(clamp(round(x * (1 / scale)) + zero, low, high), dtype)"""
    steps = _in_steps(node, x, scale).unary("round")
    levels = _clamp(steps + as_tensor(node, zero, steps.dtype), low, high)
    return levels.to(node.result.dtype).reshape(*x.shape)


@rule("dequantize_per_tensor dequantize_per_tensor.tensor", DIALECT, dynamic=True)
def dequantize(node: Node, x: Tensor, scale: Operand, zero: Operand | None, *_: Any) -> Tensor:
    """dequantize(x) -> (x - zero) * scale"""
    x, dtype = _held(x), result_type(node.result, scale)
    steps = x.to(dtype) if zero is None else x.to(dtype) - as_tensor(node, zero, dtype)
    return (steps * as_tensor(node, scale, dtype)).to(node.result.dtype).reshape(*x.shape)


def _held(x: Tensor) -> Tensor:
    """Hide a weight's codes from the folds, which would store it in floats."""
    if x.dtype not in ("si8", "ui8") or not x.rank or x.literal() is None:
        return x
    name = {"name": ir.StringAttr.get(_HELD, x.value.context)}
    return replace(
        x, value=x.builder.create("torch.operator", [x.value.type], [x.value], name).result
    )


def release_codes(module: ir.Module) -> None:
    """Undo what `dequantize` did to keep the weights 8 bits wide, after the last fold."""
    for op in ops.find(module, "torch.operator"):
        if ops.name_of(op) == _HELD:
            driver.replace(op, list(op.operands))


def _fake_quantize(
    node: Node, x: Tensor, scale: Tensor, zero: Tensor, low: int, high: int
) -> Tensor:
    """fake_quantize(x) -> dequantize(quantize(x)). A float zero comes before rounding."""
    steps = _in_steps(node, x, scale)
    shift = zero.to(steps.dtype)
    levels = (steps + shift).unary("round") if zero.is_float else steps.unary("round") + shift
    return dequantize(node, _clamp(levels, low, high), scale, zero)


@rule("quantize_per_channel dequantize_per_channel", DIALECT, dynamic=True)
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
    if DIVIDES in node.op.attributes:
        return x.to(dtype) / as_tensor(node, scale, dtype)
    inverse = scale.unary("reciprocal") if isinstance(scale, Tensor) else 1 / scale
    return x.to(dtype) * as_tensor(node, inverse, dtype)


def _clamp(x: Tensor, low: int, high: int) -> Tensor:
    return x.binary("maximum", low).binary("minimum", high)
