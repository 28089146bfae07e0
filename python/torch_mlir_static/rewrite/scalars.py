"""Numbers that are computed at run time, as 0-d tensors."""

from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite.dtypes import result_type
from torch_mlir_static.rewrite.rules import forms
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, as_array

_EXITS = forms("item Int.Tensor Float.Tensor Bool.Tensor", "aten.{}") + forms(
    "Int Float Scalar", "aten.{}Implicit"
)
_CASTS = forms("Int.bool Int.float Int.Scalar Float.Scalar Bool.int Bool.float", "aten.{}")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ARITHMETIC: dict[str, tuple[Any, ...]] = {
    **{name: (f"{name}.Tensor",) for name in ("mul", "div", "remainder", *_COMPARISONS)},
    **{name: (f"{name}.Tensor", 1) for name in ("add", "sub")},
    **{"floordiv": ("div.Tensor_mode", "floor"), "max": ("maximum",), "min": ("minimum",)},
    **{"__and__": ("logical_and",), "__or__": ("logical_or",)},
}
"""For each op on two numbers, the op on tensors and its further operands."""

_DTYPES = {"!torch.bool": BOOL, "!torch.int": "si64", "!torch.float": "f32"}


def lift(builder: Builder, value: ir.Value) -> Tensor | None:
    """The number `value` as a 0-d tensor, if it is computed from tensors and constants."""
    lifted: dict[ir.Value, Tensor] = {}
    pending = [value]
    while pending:
        op = ops.producer(pending[-1])
        if op is None or not _is_liftable(op):
            return None
        numbers = [] if ops.name_of(op) in _EXITS.split() else list(op.operands)
        if missing := [number for number in numbers if number not in lifted]:
            pending += missing
        elif (tensor := _lift_op(builder, op, [lifted[number] for number in numbers])) is None:
            return None
        else:
            lifted[pending.pop()] = tensor
    return lifted[value]


def _operator(op: ir.Operation) -> str:
    """`add` for `aten.add.int`."""
    return ops.name_of(op).partition(".")[2].partition(".")[0]


def _is_liftable(op: ir.Operation) -> bool:
    name = ops.name_of(op)
    is_arithmetic = len(op.operands) == 2 and _operator(op) in _ARITHMETIC
    is_constant = name in ("constant.int", "constant.float", "constant.bool")
    return is_arithmetic or is_constant or name in (_EXITS + _CASTS).split()


def _lift_op(builder: Builder, op: ir.Operation, operands: list[Tensor]) -> Tensor | None:
    dtype = _DTYPES.get(str(op.result.type))
    if len(operands) == 2:
        name = _operator(op)
        common = result_type(*operands)
        x, y = (
            item.to("f32" if name == "div" and not item.is_float else common) for item in operands
        )
        tensor_op, *rest = _ARITHMETIC[name]
        return x.binary(
            tensor_op, y.to(x.dtype), *rest, dtype=BOOL if name in _COMPARISONS else None
        )
    if not len(op.operands):
        return Tensor.of(builder, builder.literal(as_array(ops.constant(op.result), dtype or "")))
    source = operands[0] if operands else Tensor.of(builder, op.operands[0])
    if source is None or dtype is None or (dtype, source.dtype) == ("f32", "f64"):
        return None if source is None else source.reshape()
    return source.reshape().to(dtype)
