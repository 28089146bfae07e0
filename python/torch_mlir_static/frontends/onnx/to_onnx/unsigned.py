"""The operators that heed the lack of a sign, for uint16, uint32 and uint64.

In IR these types are the signed ones of the same bits: see `carriers`.
"""

from typing import Any

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.carriers import LOGICAL_SHIFT, UNSIGNED
from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.value import Value, again
from torch_mlir_static.ir.types import SMALL_INTEGERS
from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.tensor import is_float

_GIVE_ELEMENTS = "Clip Max Min ReduceMax ReduceMin TopK"
_GIVE_ORDER = "ArgMax ArgMin Greater GreaterOrEqual Less LessOrEqual"
_OTHERS = "Erf GridSample OneHot Pow PRelu Resize ScatterElements ScatterND Shrink Unique"


def _width(node: Node[Value], x: Value) -> int:
    """The bits of `x`. Declines unless it is unsigned, and rejects an invalid operator."""
    if x.dtype not in UNSIGNED:
        node.decline("it is not of a wide unsigned type")
    inference.infer(node)
    return int(x.dtype[2:])


@rule(f"{_GIVE_ELEMENTS} {_GIVE_ORDER}", "onnx", stage=Stage.SIGNS)
def order(node: Node[Value], x: Value, *_: Any) -> list[Value]:
    """Max(x, y) -> Max of signed integers, with the top bits flipped before and after"""
    top = 2 ** (_width(node, x) - 1)

    def flipped(item: Value) -> Value:
        return item.op("BitwiseXor", x.like(top))

    operands = (flipped(v).encoded() if v and v.dtype == x.dtype else v for v in node.operands)
    first, *others = again(node, *operands)
    gives_elements = node.name in _GIVE_ELEMENTS.split()
    return [flipped(first.decoded(x.dtype)) if gives_elements else first, *others]


@rule("Abs Sign", "onnx", stage=Stage.SIGNS)
def never_negative(node: Node[Value], x: Value) -> Value:
    """Abs(x) -> x, and Sign(x) -> x != 0"""
    _width(node, x)
    return x if node.name == "Abs" else x.to("i1").to(x.dtype)


@rule("BitShift", "onnx", stage=Stage.SIGNS)
def shift(node: Node[Value], x: Value, amount: Value) -> Value:
    """BitShift to the right -> a shift that fills with zeros"""
    _width(node, x)
    if node.attributes["direction"] != "RIGHT":
        node.decline("it shifts to the left")
    if x.tensor.constant is not None and amount.tensor.constant is not None:
        return x.constant(x.array >> amount.array)
    return x.op(LOGICAL_SHIFT, amount)


@rule(LOGICAL_SHIFT, "onnx", stage=Stage.SHAPE)
def shifted(node: Node[Value], x: Value, amount: Value) -> Value:
    """The shape of any other operator of two operands"""
    return node.result.inferred(Known(x.dtype, x.op("BitwiseAnd", amount).tensor.shape))


def _right(x: Value, amount: int) -> Value:
    return x.op("BitShift", x.like(amount), direction="RIGHT")


@rule("Div Mod", "onnx", stage=Stage.SIGNS)
def divide(node: Node[Value], x: Value, y: Value) -> Value:
    """Div(x, y) -> twice the signed quotient of half of x, and one more if the rest allows it"""
    _width(node, x)
    divisor = y.encoded()
    half = _right(x, 1).encoded().op("Div", divisor)
    half = divisor.op("Less", divisor.like(0)).op("Where", half.like(0), half).decoded(x.dtype)
    quotient = half.op("Add", half)
    is_short = x.op("Sub", quotient.op("Mul", y)).op("GreaterOrEqual", y)
    quotient = quotient.op("Add", is_short.to(x.dtype))
    return quotient if node.name == "Div" else x.op("Sub", quotient.op("Mul", y))


@rule("Cast", "onnx", stage=Stage.SIGNS)
def cast(node: Node[Value], x: Value) -> list[Value]:
    """Cast(x) -> Cast of its signed bits, without the extended sign; to a float, by halves"""
    bits, dtype = _width(node, x), protos.element_of(node.attributes["to"])
    if dtype is None or dtype == x.dtype:
        node.decline("it casts to no other type of number")
    if is_float(dtype):
        real = "f64" if dtype == "f64" else "f32"
        halves = _right(x, bits // 2), x.op("BitwiseAnd", x.like(2 ** (bits // 2) - 1))
        high, low = (half.encoded().to(real) for half in halves)
        return again(node, high.op("Mul", high.like(2 ** (bits // 2))).op("Add", low))
    if dtype == "i1" or dtype in SMALL_INTEGERS or int(dtype[2:]) <= bits:
        return again(node, x.encoded())
    wide = x.encoded().to(dtype)
    return [wide.op("BitwiseAnd", wide.like(2**bits - 1))]


@rule(_OTHERS, "onnx", stage=Stage.SIGNS)
def widen(node: Node[Value], *operands: Value | None) -> list[Value]:
    """Any other operator that heeds the sign -> in a signed type of twice the width"""
    found = {x.dtype for x in operands if x and x.dtype in UNSIGNED}
    get = node.attributes.get
    only_moves = (
        node.name.startswith("Scatter") and get("reduction", "none") in ("none", "add", "mul")
    ) or (node.name == "Resize" and get("mode", "nearest") == "nearest")
    if not found or only_moves:
        node.decline("it meets no wide unsigned type, or does not heed its sign")
    if node.name == "Pow" and is_float(node.operands[0].dtype):
        base, exponent = node.operands
        return again(node, base, exponent.to(base.dtype))
    if "ui64" in found:
        node.refuse(
            "it would give wrong values for uint64; compute with int64 in the model instead"
        )
    facts = inference.infer(node)
    wider = {"ui16": "si32", "ui32": "si64"}
    results = again(node, *(x and x.to(wider.get(x.dtype, x.dtype)) for x in operands))
    return [
        result.to(fact.dtype) if isinstance(fact, Known) and fact.dtype else result
        for result, fact in zip(results, facts, strict=True)
    ]
