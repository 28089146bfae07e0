"""Arithmetic that stock gets right only for the easy operands."""

from torch_mlir_static.backends.rules import matrices
from torch_mlir_static.frontends.onnx.expansions.node import Expansion, Node
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where


def bit_shift(node: Node, x: Tensor, amount: Tensor) -> Tensor:
    """An amount that is negative or too large shifts every bit out."""
    bits = int(x.dtype[2:])
    fits = (amount >= 0) & (amount < bits)
    name = f"bitwise_{node.get('direction').lower()}_shift.Tensor"
    amount = where(fits, amount, bits - 1)
    if DYNAMIC not in node.result.shape:  # StableHLO's shifts do not broadcast.
        x, amount = x.expand(node.result.shape), amount.expand(node.result.shape)
    shifted = x.binary(name, amount)
    keeps_sign = node.get("direction") == "RIGHT" and x.dtype.startswith("si")
    return shifted if keeps_sign else where(fits, shifted, 0)


def sign(node: Node, x: Tensor) -> Tensor | None:
    """ONNX keeps a NaN, where PyTorch gives 0."""
    return where(x.is_nan(), x, x.unary("sign")) if x.is_float else None


def cast(node: Node, x: Tensor) -> Tensor | None:
    """Stock has no cast to int16."""
    return x.to("si16") if node.result.dtype == "si16" else None


def eye_like(node: Node, x: Tensor) -> Tensor:
    """Stock fails on a diagonal that lies outside the matrix."""
    rows, columns = x.shape
    is_on = x.iota(columns).eq(x.iota(rows).unsqueeze(1) + node.get("k", 0))
    return is_on.to(node.result.dtype)


def det(node: Node, x: Tensor) -> Tensor:
    found = matrices.determinant(x)
    return found or node.refuse(f"it needs matrices of 1 to {matrices.MAX_ROWS} rows")


EXPANSIONS = {
    "BitShift": Expansion(bit_shift, dynamic=True),
    "Cast": Expansion(cast, dynamic=True),
    "Det": Expansion(det, stock_is_wrong=lambda _: True),
    "EyeLike": Expansion(eye_like),
    "Sign": Expansion(sign, dynamic=True),
}
