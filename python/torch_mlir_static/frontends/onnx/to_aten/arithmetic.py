"""Arithmetic that torch-mlir gets right only for the easy operands."""

from torch_mlir_static.backends.rules import matrices
from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import positions
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where


@rule("BitShift", "onnx", dynamic=True)
def bit_shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """BitShift -> a shift; an amount that is negative or too large shifts every bit out"""
    bits = int(x.dtype[2:])
    fits = (amount >= 0) & (amount < bits)
    name = f"bitwise_{node.attributes['direction'].lower()}_shift.Tensor"
    amount = where(fits, amount, bits - 1)
    if DYNAMIC not in node.result.shape:  # StableHLO's shifts do not broadcast.
        x, amount = x.expand(node.result.shape), amount.expand(node.result.shape)
    shifted = x.binary(name, amount)
    keeps_sign = node.attributes["direction"] == "RIGHT" and x.dtype.startswith("si")
    return shifted if keeps_sign else where(fits, shifted, 0)


@rule("Sign", "onnx", dynamic=True)
def sign(node: Node, x: Tensor) -> Tensor:
    """Sign -> sign that keeps a NaN, where PyTorch gives 0"""
    if not x.is_float:
        node.decline("it is of integers")
    return where(x.is_nan(), x, x.unary("sign"))


@rule("Cast", "onnx", dynamic=True)
def cast(node: Node, x: Tensor) -> Tensor:
    """Cast to int16, which torch-mlir lacks -> to.dtype"""
    if node.result.dtype != "si16":
        node.decline("torch-mlir converts this form")
    return x.to("si16")


@rule("EyeLike", "onnx", dynamic=True)
def eye_like(node: Node, x: Tensor) -> Tensor:
    """EyeLike -> a comparison of two ranges, also for a diagonal outside the matrix"""
    is_on = positions(x, 1).eq(positions(x, 0) + node.attributes.get("k", 0))
    return is_on.to(node.result.dtype)


@rule("Det", "onnx", dynamic=True)
def det(node: Node, x: Tensor) -> Tensor:
    """Det -> elimination with pivoting, unrolled"""
    if DYNAMIC in x.shape:
        needs_static_shapes(node)
    found = matrices.determinant(x)
    return found or node.refuse(f"it needs matrices of 1 to {matrices.MAX_ROWS} rows")
