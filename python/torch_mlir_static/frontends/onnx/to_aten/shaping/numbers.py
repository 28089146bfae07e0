"""The operators that make or reduce numbers."""

import numpy as np

from torch_mlir_static.frontends.onnx import carriers, operators
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.value import Value, known, only_if_padded
from torch_mlir_static.frontends.onnx.to_aten.shaping.emitting import (
    aten,
    dtype_code,
    element,
    number,
)
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule

_INFINITE = (-np.inf, np.inf)
_REDUCTIONS = {
    "ReduceMax": "amax",
    "ReduceMean": "mean.dim",
    "ReduceMin": "amin",
    "ReduceSum": "sum.dim_IntList",
}


@rule("ConstantOfShape", "onnx")
def full(node: Node[Value], shape: Value) -> Value:
    """ConstantOfShape -> full"""
    value = number(node, carriers.carried(node.attributes.get("value", np.zeros(1))).item())
    sizes = [element(shape, index) for index in range(len(shape.sizes))]
    return aten(node, "full", sizes, value, dtype_code(node), None, None, None)


@rule("Range", "onnx")
def arange(node: Node[Value], *bounds: Value) -> Value:
    """Range -> arange"""
    numbers = [element(x) if x.tensor.is_integer else float(x.array.item()) for x in bounds]
    return aten(node, "arange.start_step", *numbers, dtype_code(node), None, None, None)


@rule("TopK", "onnx")
def top(node: Node[Value], x: Value, count: Value) -> list[Value]:
    """TopK of a number that varies -> topk"""
    only_if_padded(node, node.result.shape)
    dtype_code(node)
    axis, is_largest = x.axis(node.attributes.get("axis", -1)), node.attributes.get("largest", 1)
    types = [node.result.tensor.type, Known("si64", node.result.shape).type]
    op = x.site.create("torch.aten.topk", types, [x, element(count), axis, bool(is_largest), True])
    return list(map(x.site.operand, op.results))


@rule("Div", "onnx")
def integer_division(node: Node[Value], a: Value, b: Value) -> Value:
    """Div of integers -> div that truncates"""
    if not node.result.tensor.is_integer:
        node.decline("it is not of integers")
    dtype_code(node)
    return aten(node, "div.Tensor_mode", a, b, "trunc")


@rule("Expm1 Log1p", "onnx")
def same_name(node: Node[Value], x: Value) -> Value:
    """Expm1 -> expm1"""
    return aten(node, node.name.lower(), x)


@rule(" ".join(_REDUCTIONS), "onnx")
def reduction(node: Node[Value], x: Value, listed: Value | None = None) -> Value:
    """ReduceSum -> sum, since torch-mlir guesses the axes of a reduction from its shapes"""
    axes = sorted(set(x.axes(listed))) if listed else []
    if not x.rank or (not axes and node.attributes.get("noop_with_empty_axes")):
        return x
    if x.dtype == "i1":
        node.decline("it is of booleans")
    shape = node.result.tensor.static_shape
    if x.tensor.count == 0 and shape is not None and node.name in ("ReduceMax", "ReduceMin"):
        dtype = known(literals.numpy_dtype(x.dtype), "a dtype")
        low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if x.tensor.is_integer else _INFINITE
        fill = low if node.name == "ReduceMax" else high
        return aten(node, "full", shape, fill, dtype_code(node), None, None, None)
    options: list[object] = [axes or list(range(x.rank)), bool(node.attributes.get("keepdims", 1))]
    if node.name in ("ReduceMean", "ReduceSum"):  # PyTorch would sum narrow integers as int64.
        options.append(dtype_code(node) if x.tensor.is_integer else None)
    result = aten(node, _REDUCTIONS[node.name], x, *options)
    if node.name in ("ReduceMax", "ReduceMin") and _may_lose_infinity(node, x):
        return _with_infinity(node, x, result, options)
    return result


@rule("ReduceProd", "onnx")
def product(node: Node[Value], x: Value, listed: Value | None = None) -> Value:
    """ReduceProd with a size that varies -> a prod for each axis"""
    only_if_padded(node, x.shape)
    axes = set(x.axes(listed)) if listed else set()
    if not axes and node.attributes.get("noop_with_empty_axes"):
        return x
    keeps = bool(node.attributes.get("keepdims", 1))
    for axis in sorted(axes or range(x.rank), reverse=True):
        shape = [*x.shape[:axis], *[1] * keeps, *x.shape[axis + 1 :]]
        x = aten(node, "prod.dim_int", x, axis, keeps, dtype_code(node), shape=shape)
    return x


def _may_lose_infinity(node: Node[Value], x: Value) -> bool:
    source = ops.producer(x.value)
    is_finite = source is not None and operators.kind_of(source) == "DequantizeLinear"
    return not (node.target.has(Feature.INFINITE_EXTREMES) or x.tensor.is_integer or is_finite)


def _with_infinity(node: Node[Value], x: Value, extreme: Value, options: list[object]) -> Value:
    """Attention finds a row that is wholly masked by its maximum of -inf."""
    infinity = x.like(_INFINITE[node.name == "ReduceMin"])
    is_other = x.site.op("aten.ne.Tensor", Known("i1", x.shape).type, x, infinity)
    others = aten(node, "where.self", is_other, x.like(1), x.like(0), shape=x.shape)
    found = aten(node, "amax", others, *options)
    is_any = x.site.op("aten.gt.Tensor", Known("i1", extreme.shape).type, found, x.like(0))
    return aten(node, "where.self", is_any, extreme, infinity)
