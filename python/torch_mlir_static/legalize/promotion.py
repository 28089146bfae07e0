"""PyTorch's type promotion, spelled out as casts where stock's conversions would guess."""

from typing import Any

import numpy as np

from torch_mlir_static.legalize.rules import BACK_ENDS, STABLEHLO, TOSA, Node, Rule, forms
from torch_mlir_static.legalize.tensor import BOOL, Number, Operand, Tensor, as_array, is_float
from torch_mlir_static.targets import Target

COMPARISONS = forms("eq ne lt le gt ge", "{}.Tensor", "{}.Scalar")

_BY_WIDTH = (BOOL, "ui8", "si8", "si16", "si32", "si64", "f16", "bf16", "f32", "f64")
_WIDER_THAN_BOTH = {("ui8", "si8"): "si16", ("f16", "bf16"): "f32"}


def result_type(*operands: Operand) -> str:
    """`torch.result_type`: a number or a 0-d tensor counts only where it is of a higher kind."""

    def weight(item: Operand) -> tuple[int, int]:
        dtype = _dtype_of(item)
        kind = 2 if is_float(dtype) else int(dtype != BOOL)
        return kind, 1 + bool(item.rank) if isinstance(item, Tensor) else 0

    top = max(map(weight, operands))
    dtypes = sorted({_dtype_of(x) for x in operands if weight(x) == top}, key=_BY_WIDTH.index)
    return _WIDER_THAN_BOTH.get((dtypes[0], dtypes[-1]), dtypes[-1])


def _dtype_of(item: Operand) -> str:
    if isinstance(item, Tensor):
        return item.dtype
    return {bool: BOOL, int: "si64", float: "f32"}[type(item)]


def as_tensor(node: Node, item: Operand, dtype: str) -> Tensor:
    return item.to(dtype) if isinstance(item, Tensor) else node.result.constant(item, dtype)


def tensor_form(name: str) -> str:
    """The op that takes tensors where `name` takes a number."""
    return "pow.Tensor_Tensor" if name.startswith("pow") else name.replace("Scalar", "Tensor")


def _is_plain(item: Operand, dtype: str, node: Node) -> bool:
    """Whether stock can be trusted to use `item` as a value of `dtype`."""
    if isinstance(item, Tensor):
        return item.dtype == dtype
    if isinstance(item, bool) or dtype not in ("si32", "si64", "f16", "bf16", "f32"):
        return False
    if node.result.dtype == BOOL and isinstance(item, float):
        # Stock compares in f64, where 0.1 is not the f32 0.1, and which TOSA does not have.
        return node.target is not Target.TOSA and as_array(item, dtype).item() == item
    return is_float(dtype) or abs(item) < np.iinfo(np.int32).max


def promote(node: Node, x: Operand, y: Operand, *rest: Any) -> Tensor | None:
    """lt.Scalar(x: si64, 0.5) -> lt.Tensor(to(x, f32), literal(0.5))"""
    dtype = result_type(x, y) if node.result.dtype == BOOL else node.result.dtype
    if _is_plain(x, dtype, node) and _is_plain(y, dtype, node):
        return None
    operands = as_tensor(node, x, dtype), as_tensor(node, y, dtype)
    return node.result.emit(tensor_form(node.name), *operands, *rest)


def promote_choice(node: Node, condition: Tensor, x: Tensor, y: Tensor) -> Tensor | None:
    """where(c, x: f32, y: si64) -> where(c, x, to(y, f32))"""
    if x.dtype == y.dtype and condition.dtype == BOOL:
        return None
    return node.again(condition.to(BOOL), x.to(node.result.dtype), y.to(node.result.dtype))


def promote_input(node: Node, x: Tensor, *rest: Any) -> Tensor | None:
    """sum(x: si8) -> sum(to(x, si64))"""
    return None if x.dtype == node.result.dtype else node.again(x.to(node.result.dtype), *rest)


def integer_product(node: Node, x: Tensor, y: Tensor) -> Tensor | None:
    """mm(x: ui8, y): si32, as from `_int_mm` -> mm(to(x, si32), to(y, si32))"""
    is_widening = x.dtype == "ui8" and node.result.dtype == "si32"
    return node.again(x.to("si32"), y.to("si32")) if is_widening else None


def reversed_sub(node: Node, x: Tensor, y: Number, alpha: Number) -> Tensor | None:
    """rsub.Scalar(x: si64, 1.5) -> sub.Tensor(literal(1.5), to(x, f32))"""
    dtype = node.result.dtype
    if x.dtype == dtype == "f32":
        return None
    return as_tensor(node, y, dtype).binary("sub.Tensor", x.to(dtype), alpha)


def clamp(node: Node, x: Tensor, low: Operand | None, high: Operand | None) -> Tensor | None:
    """clamp(x, low, high) -> minimum(maximum(x, low), high), which also passes NaN on"""
    dtype = node.result.dtype
    if x.dtype == dtype == "f32" and node.name == "clamp" and node.target is not Target.LINALG:
        return None
    x = x.to(dtype)
    for name, bound in ("maximum", low), ("minimum", high):
        x = x if bound is None else x.binary(name, as_tensor(node, bound, dtype))
    return x


RULES = (
    Rule(
        COMPARISONS
        + forms("add sub mul div remainder", "{}.Tensor", "{}.Scalar")
        + forms("bitwise_and bitwise_or bitwise_xor", "{}.Tensor")
        + "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar maximum minimum atan2",
        promote,
        BACK_ENDS,
        dynamic=True,
    ),
    Rule("where.self", promote_choice, TOSA | STABLEHLO, dynamic=True),
    Rule(
        "sum sum.dim_IntList cumsum prod prod.dim_int reciprocal",
        promote_input,
        BACK_ENDS,
        dynamic=True,
    ),
    Rule(  # Stock's TOSA would take unsigned bytes for signed, and its StableHLO refuses some.
        "sqrt rsqrt sigmoid exp expm1 log log1p log2 log10 logit tanh sin cos tan atan erf",
        promote_input,
        TOSA | STABLEHLO,
        dynamic=True,
    ),
    Rule("mm", integer_product, TOSA | STABLEHLO, dynamic=True),
    Rule("rsub.Scalar", reversed_sub, BACK_ENDS, dynamic=True),
    Rule("clamp clamp.Tensor", clamp, BACK_ENDS, dynamic=True),
)
