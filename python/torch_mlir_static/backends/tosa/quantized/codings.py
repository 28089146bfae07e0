"""Reads the quantize and dequantize ops, and finds the one that a value is bound for."""

from collections.abc import Iterator

from torch_mlir import ir

from torch_mlir_static.backends.rules.quantization import DIALECT, DIVIDES
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.support.coding import UNSIGNED_OFFSET, Coding

QUANTIZE = (f"{DIALECT}.quantize_per_tensor", f"{DIALECT}.quantize_per_tensor.tensor")
DEQUANTIZE = (f"{DIALECT}.dequantize_per_tensor", f"{DIALECT}.dequantize_per_tensor.tensor")
BYTES = ("si8", "ui8")

RESHAPES = (
    "view reshape _unsafe_view unsqueeze squeeze squeeze.dim flatten.using_ints unflatten.int "
    "clone contiguous"
)
OTHER_RESHAPES = "prims.collapse prims.split_dim prims.squeeze tensor_static_info_cast"
_MOVES = (
    f"{RESHAPES} permute transpose.int broadcast_to slice.Tensor select.int flip index_select "
    "index.Tensor_hacked_twin cat constant_pad_nd"
)
MOVES = {*(f"aten.{name}" for name in _MOVES.split()), *OTHER_RESHAPES.split()}
_PICKS = "relu clamp maximum minimum where.self max_pool1d max_pool2d max.dim min.dim amax"
_COMMUTING = {*MOVES, *(f"aten.{name}" for name in _PICKS.split()), "prim.ListConstruct"}
"""Each element of their result is one of an operand, and would be so after a rising function."""


def dtype_of(value: ir.Value) -> str:
    type = TensorType.of(value)
    return (type and type.dtype) or ""


def coding_of(op: ir.Operation) -> Coding | None:
    """Of a quantize or dequantize op with 8-bit codes, and one constant scale and zero point."""
    is_quantize = ops.name_of(op) in QUANTIZE
    dtype = dtype_of(op.results[0] if is_quantize else op.operands[0])
    try:
        scale, *codes = (_number(op.operands[place]) for place in range(1, 5))
    except ops.NotConstantError:
        return None
    zero, low, high = (int(code) - UNSIGNED_OFFSET * (dtype == "ui8") for code in codes)
    if dtype not in BYTES or not scale > 0 or not -128 <= zero <= 127:
        return None
    limits = (max(low, -128), min(high, 127)) if is_quantize else (-128, 127)
    return Coding(scale, zero, *limits, DIVIDES in op.attributes)


def _number(value: ir.Value) -> float:
    array = literals.read(value)
    return float(array.item() if array is not None and array.size == 1 else ops.constant(value))


def ahead(value: ir.Value) -> Coding | None:
    """The one coding that all uses of `value` end in. Quantizing it at once changes no result."""
    found = {coding_of(op) if ops.name_of(op) in QUANTIZE else None for op in ends(value)}
    return found.pop() if len(found) == 1 else None


def ends(value: ir.Value) -> Iterator[ir.Operation]:
    """The first ops after `value` that do more than to move or pick its elements."""
    pending, seen = [value], {value}
    while pending:
        for use in pending.pop().uses:
            user = use.owner.operation
            first, *others = [*user.results] or [None]
            if ops.name_of(user) not in _COMMUTING or any(
                any(True for _ in r.uses) for r in others
            ):
                yield user
            elif first not in seen:
                seen.add(first)
                pending.append(first)
