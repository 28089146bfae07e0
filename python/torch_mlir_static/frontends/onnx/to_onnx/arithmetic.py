"""Operators whose arithmetic torch-mlir gets wrong, said with those that it gets right.

Each rule gives operators to which it no longer applies, since they are visited in turn.
"""

from functools import reduce
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.value import Value, again
from torch_mlir_static.rewrite import Node, Stage, rule

_ADDING_UP = """AveragePool CumSum Det GlobalAveragePool GlobalLpPool LRN LpPool LpNormalization
    MeanVarianceNormalization ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSum
    ReduceSumSquare"""
"""Operators with a sum inside that may not fit 16 bits, though their result does."""
_MAX_LRN_SIZE = 1024


@rule(_ADDING_UP, "onnx", stage=Stage.TYPES)
def in_float32(node: Node[Value], x: Value, *rest: Any) -> Value:
    """A sum of 16-bit floats -> in 32 bits, as onnxruntime has it"""
    if x.dtype not in ("f16", "bf16"):
        node.decline("it is not of 16-bit floats")
    return again(node, x.to("f32"), *rest)[0].to(x.dtype)


@rule("Gemm", "onnx")
def gemm(node: Node[Value], a: Value, b: Value, c: Value | None = None) -> Value:
    """Gemm(a, b, c) -> MatMul(a, b) * alpha + c * beta

    torch-mlir knows only matrices, forgets `alpha` without a bias, and adds a NaN times 0.
    """
    alpha, beta = (node.attributes.get(name, 1.0) for name in ("alpha", "beta"))
    is_plain = beta != 0 if c else alpha == 1 and len(node.operands) == 2
    if a.rank == 2 and is_plain and not a.tensor.is_integer:
        node.decline("torch-mlir converts this form")
    inference.infer(node)  # An error should name this operator, not one of its parts.
    if a.tensor.is_integer and (alpha % 1 or beta % 1):
        node.refuse("it scales integers by a fraction")

    def scaled(x: Value, factor: float) -> Value:
        return x if factor == 1 else x.op("Mul", x.like(factor))

    a = transposed(a) if node.attributes.get("transA") else a
    y = scaled(a.op("MatMul", transposed(b) if node.attributes.get("transB") else b), alpha)
    return y.op("Add", scaled(c, beta)) if c and beta else y


def transposed(x: Value) -> Value:
    rank = x.rank
    return x.op("Transpose", perm=[*range(rank - 2), rank - 1, rank - 2]) if rank > 1 else x


@rule("MatMul", "onnx")
def vector_and_batch(node: Node[Value], a: Value, b: Value) -> Value:
    """The product of a vector and a batch of matrices -> with the vector as a matrix"""
    if min(a.rank, b.rank) != 1 or max(a.rank, b.rank) < 3:
        node.decline("the back ends have this form")
    inference.infer(node)
    if a.rank == 1:
        return a.op("Unsqueeze", [0]).op("MatMul", b).op("Squeeze", [-2])
    return a.op("MatMul", b.op("Unsqueeze", [1])).op("Squeeze", [-1])


@rule("Max Min Sum", "onnx")
def in_pairs(node: Node[Value], *operands: Value) -> Value:
    """Sum(a, b, c) -> Sum(Sum(a, b), c), since torch-mlir gives the steps the wrong shapes"""
    if len(operands) < 3:
        node.decline("it has no more than a pair")
    return reduce(lambda a, b: a.op(node.name, b), operands)


@rule("Mean", "onnx")
def mean(node: Node[Value], x: Value, *others: Value) -> Value:
    """Mean(a, b) -> Sum(a, b) / 2"""
    return x.op("Sum", *others).op("Div", x.like(len(node.operands)))


@rule("ReduceMean", "onnx")
def integer_mean(node: Node[Value], x: Value, *axes: Any) -> Value:
    """The mean of integers, which PyTorch lacks -> their sum / their number"""
    if not x.tensor.is_integer:
        node.decline("it is not of integers")
    total = x.op("ReduceSum", *axes, **node.attributes)
    return total.op("Div", x.op("Size").op("Div", total.op("Size").op("Max", 1)).to(x.dtype))


@rule("CumSum", "onnx")
def narrow_sums(node: Node[Value], x: Value, axis: Value) -> Value:
    """Running sums of narrow integers -> of int64, which is what PyTorch gives"""
    if not x.tensor.is_integer or x.dtype == "si64":
        node.decline("it is not of narrow integers")
    return again(node, x.to("si64"), axis)[0].to(x.dtype)


@rule("ReduceLogSumExp", "onnx")
def log_sum_exp(node: Node[Value], x: Value, *axes: Any) -> Value:
    """ReduceLogSumExp(x) -> Log(ReduceSum(Exp(x - max))) + max, which does not overflow"""
    if x.tensor.is_integer or x.tensor.count == 0:
        node.decline("it is of integers, or of nothing")
    largest = x.op("ReduceMax", *axes, **{**node.attributes, "keepdims": 1})
    shift = largest.op("Abs").op("Less", x.like(np.inf)).op("Where", largest, x.like(0))
    logs = x.op("Sub", shift).op("Exp").op("ReduceSum", *axes, **node.attributes).op("Log")
    return logs.op("Add", shift.op("Reshape", logs.op("Shape")))


@rule("ArgMax ArgMin", "onnx")
def last_extreme(node: Node[Value], x: Value) -> Value:
    """The last extreme -> n - 1 - the first of x reversed, since torch-mlir takes -1 for n"""
    axis = x.axis(node.attributes.get("axis", 0))
    if not node.attributes.get("select_last_index") or isinstance(x.shape[axis], int):
        node.decline("torch-mlir converts this form")
    backwards = x.op("Slice", [-1], [np.iinfo(np.int64).min], [axis], [-1])
    return x.size(axis).op("Sub", 1).op("Sub", *again(node, backwards, select_last_index=None))


@rule("Pow", "onnx")
def fractional_power(node: Node[Value], x: Value, exponent: Value) -> Value:
    """A fractional power of an integer -> in f64 and truncated, where torch-mlir rounds"""
    array = exponent.tensor.constant
    is_whole = exponent.tensor.is_integer or (array is not None and (array == array.round()).all())
    if is_whole or not x.tensor.is_integer:
        node.decline("torch-mlir converts this form")
    return x.to("f64").op("Pow", exponent.to("f64")).to(x.dtype)


@rule("Shrink", "onnx", stage=Stage.TYPES)
def shrink_integers(node: Node[Value], x: Value) -> Value:
    """Shrink of integers -> in f32 and truncated, as onnxruntime has it"""
    if not x.tensor.is_integer:
        node.decline("it is not of integers")
    return again(node, x.to("f32"))[0].to(x.dtype)


@rule("LRN", "onnx")
def lrn(node: Node[Value], x: Value) -> Value:
    """LRN -> its formula, since torch-mlir centres a window of even size on the wrong side"""
    inference.infer(node)
    size, get = node.attributes["size"], node.attributes.get
    if not 0 < size <= _MAX_LRN_SIZE:
        node.refuse(f"its size is not between 1 and {_MAX_LRN_SIZE}")
    squares = x.op("Mul", x).op("Pad", [(size - 1) // 2, size // 2], None, [1])
    ends = [*range(1 - size, 0), np.iinfo(np.int64).max]
    first, *others = (squares.op("Slice", [n], [end], [1]) for n, end in enumerate(ends))
    scale = first.op("Sum", *others).op("Mul", x.like(get("alpha", 1e-4) / size))
    return x.op("Div", scale.op("Add", x.like(get("bias", 1))).op("Pow", x.like(get("beta", 0.75))))


@rule("TopK", "onnx")
def top_bytes(node: Node[Value], x: Value, k: Value) -> list[Value]:
    """TopK of uint8 -> of int32, since the back ends sort bytes as if they had a sign"""
    if x.dtype != "ui8":
        node.decline("it is not of uint8")
    best, *places = again(node, x.to("si32"), k)
    return [best.to("ui8"), *places]
