"""The rules for sums and maxima along dims, of which softmax and the norms consist."""

from typing import Any

from torch_mlir import ir

from torch_mlir_static.backends.tosa.quantized import reals
from torch_mlir_static.backends.tosa.quantized.choices import comparable
from torch_mlir_static.backends.tosa.quantized.layout import Laid
from torch_mlir_static.backends.tosa.quantized.reals import Real
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, rule


@rule("sum sum.dim_IntList")
def total(node: Node, x: Real, *options: Any) -> Real:
    """sum(x) -> reduce_sum in i32. That of a softmax is known to be at least 1"""
    if not node.result.is_float:
        node.decline("it adds integers")
    rank = len(x.shape)
    dims = [dim % rank for dim in (len(options) > 1 and options[0]) or range(rank)]
    sums = reals.widen(x).sum(dims)
    exp = ops.producer(node.op.operands[0])
    shift = ops.producer(exp.operands[0]) if exp is not None and _is(exp, "exp") else None
    if shift is not None and dim_below_maximum(shift) in dims:
        sums = sums.within(low=0.99)
    return sums.moved(lambda y: y.reshape(node.result.shape))


@rule("max.dim min.dim max min")
def extreme(node: Node, x: Real, *options: Any) -> list[Real | Laid]:
    """max(x, dim) -> reduce_max, and argmax"""
    places = [_place(node, x, options[0]) for indices in node.results[1:] if indices.is_used]
    (ints,), meaning = comparable(node, [x])
    for dim in options[:1] or range(ints.ndim):
        ints = ints.along(f"reduce_{node.name[:3]}", dim, 1)
    return [meaning(ints.reshape(node.result.shape)), *places]


def _place(node: Node, x: Real, dim: int) -> Laid:
    line = reals.narrow(x)
    if (line.unit > 0) != (node.name == "max.dim"):
        node.decline("TOSA has only the place of the largest code")
    codes, axis = line.ints.stored(), dim % len(x.shape)
    shape, attributes = x.shape[:axis] + x.shape[axis + 1 :], {"axis": f"{axis} : i32"}
    places = codes.emit("argmax", codes, shape=shape, dtype="i32", attributes=attributes)
    return Laid.plain(places.reshape(node.result.shape))


def dim_below_maximum(op: ir.Operation) -> int | None:
    """`dim`, if `op` is `x - max(x, dim, keepdim=True)`."""
    largest = ops.producer(op.operands[1]) if _is(op, "sub.Tensor") else None
    if largest is None or not _is(largest, "max.dim") or largest.operands[0] != op.operands[0]:
        return None
    dim, keeps, alpha = map(ops.constant, (*largest.operands[1:], op.operands[2]))
    type = TensorType.of(op.result)
    return dim % len(type.sizes) if type and keeps and alpha == 1 else None


def softmax_dim(value: ir.Value) -> int | None:
    """`dim`, if `value` is used only for `exp(value - max(value, dim))`."""
    users = [use.owner.operation for use in value.uses]
    shifts = [op for op in users if not _is(op, "max.dim")]
    if len(users) != 2 or len(shifts) != 1 or (dim := dim_below_maximum(shifts[0])) is None:
        return None
    return dim if all(_is(use.owner, "exp") for use in shifts[0].result.uses) else None


def _is(op: ir.Operation, name: str) -> bool:
    return ops.name_of(op) == f"aten.{name}"
