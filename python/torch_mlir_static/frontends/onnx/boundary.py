"""Converts values of a carried type where they enter ONNX's operators, and where they leave."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from torch_mlir import ir

from torch_mlir_static.frontends.onnx import carriers, operators
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.value import Site
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite.tensor import DTYPE_CODES

if TYPE_CHECKING:
    from torch_mlir_static.frontends.onnx.sweep import Sweep

_YIELD = "torch.operator_terminator"


def carried_type(site: Site, value: ir.Value) -> str | None:
    """The true type of `value`, if it is one that is carried."""
    fact = site.sweep.facts.get(value)
    return fact.dtype if isinstance(fact, Known) and fact.dtype in carriers.CARRIERS else None


def enter(sweep: Sweep, value: ir.Value) -> None:
    """Give the operators that use `value` its carrier, if it is of a type that needs one."""
    type = TensorType.of(value)
    if type is None or type.dtype not in carriers.CARRIERS:
        return
    fact, uses = sweep.fact(value), [(use.owner, use.operand_number) for use in value.uses]
    uses = [(op, n) for op, n in uses if operators.kind_of(op.operation) or op.name == _YIELD]
    if not uses or not isinstance(fact, Known):
        return
    source = ops.producer(value)
    point = (
        ir.InsertionPoint.after(source) if source else ir.InsertionPoint.at_block_begin(value.owner)
    )
    site = Site(sweep, point.ref_operation.operation, sweep.current_opset)
    if fact.data is not None:
        new = site.literal(fact.data)
    else:
        dtype = carriers.carrier(type.dtype)
        new = _cast(site, value, dtype, DTYPE_CODES[dtype])
        if type.dtype == "ui4":  # TOSA reads it with a sign.
            new = site.op("aten.bitwise_and.Scalar", new.type, new, 15)
        sweep.facts[new] = fact
    for user, position in uses:
        user.operands[position] = new


def leave(site: Site, value: ir.Value) -> ir.Value:
    """`value` in its true type, or as bytes where a port lacks that."""
    dtype, type = carried_type(site, value), TensorType.of(value)
    if dtype is None or type is None or type.dtype == dtype:
        return value
    if carriers.passes_as_bytes(dtype):
        return site.operand(value).encoded().value
    return _cast(site, value, dtype, carriers.PORT_CODES[dtype])


def _cast(site: Site, value: ir.Value, dtype: str, code: int) -> ir.Value:
    type = replace(TensorType.of(value) or TensorType(None, None), dtype=dtype)
    return site.op("aten.to.dtype", type, value, code, False, False, None)
