"""Refuses the operators that would read an unsigned integer of 16 bits or more as a signed one.

PyTorch hardly computes with these types, so there is no wider type to expand them to and back.
"""

from torch_mlir import ir

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.frontends.onnx import nodes
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.program import Feature, Target

_BITS = {"ui16": 16, "ui32": 32, "ui64": 64}
_WRONG_EVERYWHERE = {"Abs", "BitShift", "Clip", "Div", "Mod", "TopK"}
_WRONG_ON_TOSA = {
    *("ArgMax", "ArgMin", "Cast", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"),
    *("Max", "Min", "ReduceMax", "ReduceMin"),
}


def check(op: ir.Operation, target: Target) -> None:
    kind = nodes.kind_of(op)
    if not (
        kind in _WRONG_EVERYWHERE or (not target.has(Feature.UNSIGNED) and kind in _WRONG_ON_TOSA)
    ):
        return
    type = TensorType.of(op.operands[0])
    if type is None or type.dtype not in _BITS:
        return
    if kind == "BitShift" and _is_safe_shift(op, _BITS[type.dtype], target):
        return
    raise LoweringError(
        f"onnx.{kind} at {Origin.of(op.location)}: torch-mlir gives wrong values for it on "
        f"{NUMPY_NAMES[type.dtype]}; compute with int64 in the model instead"
    )


def _is_safe_shift(op: ir.Operation, bits: int, target: Target) -> bool:
    amounts = literals.read(op.operands[1])
    if amounts is None or (amounts >= bits).any():
        return False
    return nodes.attributes_of(op)["direction"] == "LEFT" or target.has(Feature.UNSIGNED_SHIFT)
