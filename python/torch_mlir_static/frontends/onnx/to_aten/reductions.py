"""Einsum, and the ops along an axis whose edge cases torch-mlir gets wrong."""

import math
from collections.abc import Mapping

from torch_mlir_static.backends.rules.quantization import is_conversion
from torch_mlir_static.frontends.onnx.to_aten.algebra import matmul, positions, unary
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, where

Term = tuple[Tensor, str]
"""A tensor, with one label for each dim."""

_ELLIPSIS = "0123456789!#$%&*"
"""Labels for the dims that `...` stands for, which no equation can hold."""


@rule("Einsum", "onnx", dynamic=True)
def einsum(node: Node, *operands: Tensor) -> Tensor:
    """Einsum -> products of two operands at a time, also for implicit outputs and scalars"""
    inputs, arrow, output = node.attributes["equation"].replace(" ", "").partition("->")
    if any(0 in x.shape for x in operands):
        node.decline("an operand is empty")
    if not arrow:
        once = sorted(label for label in inputs if label.isalpha() and inputs.count(label) == 1)
        output = "..." + "".join(once)
    if any(DYNAMIC in x.shape for x in operands):
        output = output if "..." in inputs else output.replace("...", "")
        return node.result.emit("einsum", f"{inputs}->{output}", operands, None)
    output = _labels(output, node.result.rank)
    terms = [(x, _labels(t, x.rank)) for x, t in zip(operands, inputs.split(","), strict=True)]
    terms = [_simplified(term) for term in terms]
    sizes: dict[str, int] = {}
    for x, labels in terms:
        for label, size in zip(labels, x.shape, strict=True):
            if sizes.setdefault(label, size) != size:
                name = "..." if label in _ELLIPSIS else label
                node.reject(f"its inputs give {name!r} the sizes {sizes[label]} and {size}")

    total = terms.pop(0)
    while terms:
        other = terms.pop(0)
        later = output + "".join(labels for _, labels in terms)
        total = _contract(total, other, later, sizes)
    x, labels = _summed(total, output)
    return x.permute([labels.index(c) for c in output if c in labels]).reshape(*node.result.shape)


def _labels(text: str, rank: int) -> str:
    count = rank - len(text.replace("...", ""))
    return text.replace("...", _ELLIPSIS[:count][::-1])


def _simplified(term: Term) -> Term:
    """Without repeated labels, and without dims of size 1, which broadcast."""
    x, labels = term
    labels = "".join(label for label, size in zip(labels, x.shape, strict=True) if size != 1)
    x = x.reshape(*(size for size in x.shape if size != 1))
    while repeated := next((label for label in labels if labels.count(label) > 1), ""):
        dims = labels.index(repeated), labels.rindex(repeated)
        order = [dim for dim in range(x.rank) if dim not in dims] + [dims[0]]
        x = x.emit("diagonal", x, 0, *dims, shape=[x.shape[dim] for dim in order])
        labels = "".join(labels[dim] for dim in order)
    return x, labels


def _summed(term: Term, kept: str) -> Term:
    x, labels = term
    for dim in reversed(range(x.rank)):
        x = x if labels[dim] in kept else x.sum(dim)
    return x, "".join(label for label in labels if label in kept)


def _contract(left: Term, right: Term, later: str, sizes: Mapping[str, int]) -> Term:
    """One batched matrix product. Only the labels in `later` are needed afterwards."""
    left, right = _summed(left, later + right[1]), _summed(right, later + left[1])
    batch = [label for label in left[1] if label in right[1] and label in later]
    inner = [label for label in left[1] if label in right[1] and label not in later]
    rows = [label for label in left[1] if label not in right[1]]
    columns = [label for label in right[1] if label not in left[1]]

    def grouped(term: Term, *groups: list[str]) -> Tensor:
        x = term[0].permute([term[1].index(label) for group in groups for label in group])
        return x.reshape(*(math.prod(sizes[label] for label in group) for group in groups))

    a, b = grouped(left, batch, rows, inner), grouped(right, batch, inner, columns)
    labels = "".join(batch + rows + columns)
    return (matmul(a, b) if inner else a * b).reshape(*(sizes[label] for label in labels)), labels


@rule("LpNormalization", "onnx", dynamic=True)
def lp_normalization(node: Node, x: Tensor) -> Tensor:
    """LpNormalization -> x / norm, but zeros stay zeros where torch-mlir gives NaN"""
    dim = node.attributes.get("axis", -1) % x.rank
    norm = abs(x).sum(dim) if node.attributes.get("p", 2) == 1 else unary("sqrt", (x * x).sum(dim))
    return x / where(~norm.eq(0), norm, 1).unsqueeze(dim)


@rule("LogSoftmax", "onnx", dynamic=True)
def log_softmax(node: Node, x: Tensor) -> Tensor:
    """LogSoftmax -> x - max - log1p(the other terms), which keeps the digits of a small loss"""
    if 0 in x.shape or not x.rank:
        node.decline("it is of nothing")
    if (source := ops.producer(x.value)) is not None and is_conversion(source):
        node.decline("its operand is quantized, and the plain form has an integer one")
    dim, wide = node.attributes.get("axis", -1) % x.rank, x.to_working_float()
    shifted = wide - wide.emit("amax", wide, [dim], True, shape=x.resized(dim, 1))
    is_best = shifted.eq(0)
    ties = is_best.to(wide.dtype).sum(dim) - 1
    others = where(~is_best, unary("exp", shifted), 0).sum(dim) + ties
    return (shifted - unary("log1p", others).unsqueeze(dim)).to(x.dtype)


@rule("LogCumSumExp", "onnx")
def running_log_of_sum(node: Node, x: Tensor) -> Tensor:
    """LogCumSumExp -> logcumsumexp, where ONNX's function takes one step for each element"""
    if 0 in x.shape:
        return x
    dim = node.attributes.get("axis", 0) % x.rank
    return unary("logcumsumexp", x.to_working_float(), dim).to(x.dtype)


@rule("Hardmax", "onnx", dynamic=True)
def hardmax(node: Node, x: Tensor) -> Tensor:
    """Hardmax -> a comparison with the place of the largest"""
    dim = node.attributes.get("axis", -1) % x.rank
    return x.max(dim)[1].unsqueeze(dim).eq(positions(x, dim)).to(x.dtype)
