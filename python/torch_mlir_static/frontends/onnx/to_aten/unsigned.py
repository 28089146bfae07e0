"""Refuses the operators that would read an unsigned integer of 16 bits or more as a signed one.

PyTorch hardly computes with these types, so there is no wider type to expand them to and back.
"""

from typing import Any, NoReturn

from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, Stage, rule

_BITS = {"ui16": 16, "ui32": 32, "ui64": 64}
_ALWAYS_WRONG = "Abs BitShift Clip Div Mod TopK "
_NEED_UNSIGNED = (
    "ArgMax ArgMin Cast DequantizeLinear Greater GreaterOrEqual Less LessOrEqual Max Min "
    "ReduceMax ReduceMin"
)


@rule(_ALWAYS_WRONG + _NEED_UNSIGNED, "onnx", stage=Stage.SIGNS, dynamic=True, scalars=True)
def wide_unsigned(node: Node, *_: Any) -> NoReturn:
    """An operator that heeds the sign is refused for uint16, uint32 and uint64"""
    type = TensorType.of(node.op.operands[0])
    if type is None or type.dtype not in _BITS:
        node.decline("it is not of a wide unsigned type")
    if node.name == "BitShift":
        is_right = _is_safe_shift(node, _BITS[type.dtype])
    else:
        is_right = node.name in _NEED_UNSIGNED.split() and node.target.has(Feature.UNSIGNED)
    if is_right:
        node.decline("torch-mlir gets this form right")
    node.refuse(
        f"torch-mlir gives wrong values for it on {NUMPY_NAMES[type.dtype]}; "
        "compute with int64 in the model instead"
    )


def _is_safe_shift(node: Node, bits: int) -> bool:
    amounts = literals.read(node.op.operands[1])
    if amounts is None or (amounts >= bits).any():
        return False
    return node.attributes["direction"] == "LEFT" or node.target.has(Feature.UNSIGNED_SHIFT)
