"""The plain TOSA op for what torch-mlir's conversion, or a rule before it, says in another way."""

from typing import Any

from torch_mlir_static.backends.tosa.values import Value
from torch_mlir_static.rewrite import Node, rule


@rule("constant", "arith")
def own_constant(node: Node[Value]) -> Value:
    """arith.constant -> tosa.const"""
    return node.result.emit("const", attributes={"values": node.op.attributes["value"]})


@rule("reciprocal", "tosa", dynamic=True)
def inverse_root(node: Node[Value], x: Value) -> Value:
    """reciprocal(pow(x, 0.5)) -> rsqrt(x)"""
    base, exponent = x.operands_of("pow") or node.decline("its operand is no power")
    if exponent.splat != 0.5 or base.shape != x.shape:
        node.decline("its operand is no square root")
    result: Value = base.unary("rsqrt")
    return result


@rule("reduce_sum", "tosa")
def sum_of_two(node: Node[Value], x: Value) -> Value:
    """reduce_sum(concat(x: i64, y)) -> add(x, y), which undoes `integers.add_int64`"""
    terms: list[Any] = x.operands_of("concat") or []
    if x.dtype != "i64" or [term.shape for term in terms] != [node.result.shape] * 2:
        node.decline("it adds no two tensors of 64-bit integers")
    result: Value = terms[0] + terms[1]
    return result


@rule("clamp", "tosa", dynamic=True)
def wide_clamp(node: Node[Value], x: Value) -> Value:
    """clamp(x: i32) -> minimum(maximum(x, low), high), as only 8-bit integers have a clamp"""
    if x.dtype in ("i8", "f16", "bf16", "f32"):
        node.decline("TOSA has it")
    low, high = (node.op.attributes[name].value for name in ("min_val", "max_val"))
    return x.binary("maximum", low).binary("minimum", high)
