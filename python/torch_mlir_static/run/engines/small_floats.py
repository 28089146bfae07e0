"""Casts from and to 8-bit floats as integer arithmetic, since LLVM has no such types."""

from typing import Any

import ml_dtypes
import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir.types import SMALL_FLOATS
from torch_mlir_static.rewrite import Node, rule

_SIGN = 0x80
_MANTISSA = 23
"""The number of its bits in an f32."""


class _Emitter:
    """Emits `arith` ops for one small format. A Python int is an i32, and a float an f32."""

    def __init__(self, node: Node[ir.Value], small: ir.Type) -> None:
        if not str(small).startswith(("f8E4", "f8E5")) or str(small) not in SMALL_FLOATS:
            node.decline("it is of no 8-bit float with a sign")
        self._builder, self._context = node.builder, node.op.context
        self._dtype = np.dtype(SMALL_FLOATS[str(small)])
        self.limits: Any = ml_dtypes.finfo(self._dtype)
        self.shift: int = _MANTISSA - self.limits.nmant
        self.rebias: int = 126 + self.limits.minexp
        """By how much the exponent field of an f32 is larger."""
        self.has_one_zero = self.code(np.nan) == _SIGN

    def code(self, number: float) -> int:
        return int(np.array(number, np.float32).astype(self._dtype).view(np.uint8))

    def __call__(self, name: str, *operands: Any, to: Any = None, **attributes: Any) -> ir.Value:
        values = [self._value(operand) for operand in operands]
        return self._builder.create(
            f"arith.{name}", [to or values[-1].type], values, attributes
        ).result

    def test(self, relation: str, a: ir.Value, b: int) -> ir.Value:
        number = {"eq": 0, "slt": 2, "sgt": 4}[relation]
        predicate = ir.Attribute.parse(f"{number} : i64", a.context)
        return self("cmpi", a, b, to="i1", predicate=predicate)

    def _value(self, item: Any) -> ir.Value:
        if isinstance(item, ir.Value):
            return item
        type, bits = ("i32", item) if isinstance(item, int) else ("f32", hex(_bits(item)))
        value = ir.Attribute.parse(f"{bits} : {type}", self._context)
        return self("constant", to=type, value=value)


def _bits(number: float) -> int:
    return int(np.float32(number).view(np.uint32))


def _resized(emit: _Emitter, x: ir.Value, width: int, type: Any) -> ir.Value:
    if x.type.width == width:
        return x
    return emit("extf" if x.type.width < width else "truncf", x, to=type)


@rule("extf", "arith")
def widen(node: Node[ir.Value], x: ir.Value) -> ir.Value:
    """extf(x: f8) -> its bits, moved to their places in an f32 and scaled"""
    emit = _Emitter(node, x.type)
    code = emit("extui", emit("bitcast", x, to="i8"), to="i32")
    size = emit("andi", code, _SIGN - 1)
    y = emit("mulf", emit("bitcast", emit("shli", size, emit.shift), to="f32"), 2.0**emit.rebias)
    y = emit("select", emit.test("sgt", size, emit.code(emit.limits.max)), np.nan, y)
    if emit.has_one_zero:
        y = emit("select", emit.test("eq", code, _SIGN), np.nan, y)
    elif emit.code(np.inf) != emit.code(np.nan):
        y = emit("select", emit.test("eq", size, emit.code(np.inf)), np.inf, y)
    y = emit("select", emit.test("slt", code, _SIGN), y, emit("negf", y))
    return _resized(emit, y, node.result.type.width, node.result.type)


@rule("truncf", "arith")
def narrow(node: Node[ir.Value], x: ir.Value) -> ir.Value:
    """truncf(x, f8) -> its bits, rounded to the nearest even"""
    emit = _Emitter(node, node.result.type)
    signed = emit("bitcast", _resized(emit, x, 32, "f32"), to="i32")
    bits = emit("andi", signed, 2**31 - 1)
    is_odd = emit("andi", emit("shrui", bits, emit.shift), 1)
    raised = emit("addi", emit("addi", bits, 2 ** (emit.shift - 1) - 1), is_odd)
    normal = emit("subi", emit("shrui", raised, emit.shift), emit.rebias << emit.limits.nmant)
    # The last bit of this number is worth one subnormal step, so adding it rounds.
    lever = float(emit.limits.smallest_subnormal) * 2.0**_MANTISSA
    total = emit("bitcast", emit("addf", emit("bitcast", bits, to="f32"), lever), to="i32")
    is_subnormal = emit.test("slt", bits, _bits(emit.limits.tiny))
    code = emit("select", is_subnormal, emit("subi", total, _bits(lever)), normal)
    overflows = emit.test("sgt", code, emit.code(emit.limits.max))
    code = emit("select", overflows, emit.code(np.inf), code)
    code = emit("select", emit.test("sgt", bits, _bits(np.inf)), emit.code(np.nan), code)
    sign = emit("andi", emit("shrui", signed, 24), _SIGN)
    if emit.has_one_zero:
        sign = emit("select", emit.test("eq", code, 0), 0, sign)
    return emit("bitcast", emit("trunci", emit("ori", code, sign), to="i8"), to=node.result.type)
