"""Arithmetic that torch-mlir gets right only for the easy operands."""

from torch_mlir_static.backends.rules import matrices
from torch_mlir_static.frontends.onnx.carriers import LOGICAL_SHIFT
from torch_mlir_static.frontends.onnx.operators import needs_static_shapes
from torch_mlir_static.frontends.onnx.to_aten.algebra import positions
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, broadcast, where


@rule(f"BitShift {LOGICAL_SHIFT}", "onnx", dynamic=True)
def bit_shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """BitShift -> a shift; an amount that is negative or too large shifts every bit out"""
    bits, is_logical = int(x.dtype[2:]), node.name == LOGICAL_SHIFT
    side = "right" if is_logical else node.attributes["direction"].lower()
    fits = (amount >= 0) & (amount < bits)
    amount = where(fits, amount, bits - 1)
    shifted = _shift(side, x, amount)
    if is_logical:  # Clear the copies of the top bit.
        copies = _shift("right", x.constant(-(2 ** (bits - 1))), amount)
        shifted = shifted & ~_shift("left", copies, x.constant(1))
    keeps_sign = side == "right" and x.dtype.startswith("si") and not is_logical
    return shifted if keeps_sign else where(fits, shifted, 0)


def _shift(side: str, x: Tensor, amount: Tensor) -> Tensor:
    if DYNAMIC not in (shape := broadcast(x.shape, amount.shape)):
        x, amount = x.expand(shape), amount.expand(shape)  # StableHLO's shifts do not broadcast.
    return x.binary(f"bitwise_{side}_shift.Tensor", amount)


@rule("Sign", "onnx", dynamic=True)
def sign(node: Node, x: Tensor) -> Tensor:
    """Sign -> sign that keeps a NaN, where PyTorch gives 0"""
    if not x.is_float:
        node.decline("it is of integers")
    return where(x.is_nan(), x, x.unary("sign"))


@rule("Celu", "onnx", dynamic=True)
def celu(node: Node, x: Tensor) -> Tensor:
    """Celu -> elu, where torch-mlir's formula loses a small x"""
    if not (alpha := node.attributes.get("alpha", 1.0)):
        node.reject("its alpha is 0")
    return x.emit("elu", x, alpha, 1, 1 / alpha)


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
