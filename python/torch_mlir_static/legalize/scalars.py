"""Numbers taken out of a tensor at run time stay tensors: TOSA and StableHLO have no others."""

from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.legalize import promotion
from torch_mlir_static.legalize.rules import STABLEHLO, TOSA, Node, Rule, forms
from torch_mlir_static.legalize.selection import take
from torch_mlir_static.legalize.tensor import BOOL, INDEX, Tensor, as_array, where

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
        common = promotion.result_type(*operands)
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


def _lifted(node: Node, item: Any) -> Tensor | None:
    return lift(node.result.builder, item) if isinstance(item, ir.Value) else None


def with_number(node: Node, x: Any, y: Any, *rest: Any) -> Tensor | None:
    """mul.Scalar(x, item(t)) -> mul.Tensor(x, t)"""
    number = _lifted(node, y)
    if not isinstance(x, Tensor) or number is None:
        return None
    return node.result.emit(promotion.tensor_form(node.name), x, number, *rest)


def from_number(node: Node, *operands: Any) -> Tensor | None:
    """NumToTensor(item(t) + 1) -> t + 1, and likewise full and fill"""
    number = _lifted(node, operands[node.name in ("full", "fill.Scalar")])
    return None if number is None else number.to(node.result.dtype).expand(node.result.shape)


def range_from(node: Node, start: Any, _stop: Any, step: Any, *_: Any) -> Tensor | None:
    """arange(item(t), item(t) + 3) -> t + [0, 1, 2]"""
    first = None if isinstance(step, ir.Value) else _lifted(node, start)
    if first is None:
        return None
    steps = node.result.constant(np.arange(node.result.numel) * step)
    return steps + first.to(node.result.dtype)


def slice_from(node: Node, x: Any, dim: Any, start: Any, _stop: Any, step: Any) -> Tensor | None:
    """slice(x, item(t), item(t) + 3) -> index_select(x, t + [0, 1, 2])"""
    is_known = isinstance(x, Tensor) and isinstance(dim, int) and isinstance(step, int)
    first = _lifted(node, start) if is_known else None
    if first is None:
        return None
    first = first.to(INDEX)
    first = where(first < 0, first + x.shape[dim], first).binary("maximum", 0)
    return take(x, dim, first.iota(node.result.shape[dim]) * step + first)


RULES = (
    Rule(
        forms("add sub mul div remainder eq ne lt le gt ge", "{}.Scalar")
        + "div.Scalar_mode pow.Tensor_Scalar",
        with_number,
        TOSA | STABLEHLO,
        scalars=True,
    ),
    Rule("prim.NumToTensor.Scalar full fill.Scalar", from_number, TOSA | STABLEHLO, scalars=True),
    Rule("arange.start_step", range_from, TOSA | STABLEHLO, scalars=True),
    Rule("slice.Tensor", slice_from, TOSA | STABLEHLO, scalars=True),
)
