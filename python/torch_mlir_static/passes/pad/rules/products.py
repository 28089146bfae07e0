"""Matrix products. Both operands get zeros along a contracted axis, since NaN times 0 is NaN."""

import math
from typing import Any

from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.sizes import Dim, Size
from torch_mlir_static.passes.pad.values import VANISHING, Op, Padded, again, extents
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.tensor import BOOL, Tensor, where


def _agreed(a: Padded, first: int, b: Padded, second: int) -> tuple[Padded, Padded]:
    """Both with one size along the contracted axes, and with zeros past it."""
    size = a.shape[first] if isinstance(b.shape[second], Size) else b.shape[second]
    a, b = a.assuming(a.resized(first, size)), b.assuming(b.resized(second, size))
    return _zeroed(a, first), _zeroed(b, second)


def _zeroed(x: Padded, axis: int) -> Padded:
    return x if x.fills.get(axis % x.rank) is VANISHING else x.like(x.filled(0, [axis]))


def product(a: Padded, b: Padded, dtype: str) -> Padded:
    """`a @ b`."""
    scope, inner = a.scope, a.viewed
    if inner and inner.rank > 1 and b.rank == 2 and inner.shape[-1] == a.shape[-1]:
        return shaping.reshape(product(inner, b, dtype), (*a.shape[:-1], b.shape[1]))
    a, b = _agreed(a, -1, b, -min(b.rank, 2))
    batch = shaping.common_shape(scope, a.shape[:-2], b.shape[:-2])
    shape = (*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.rank > 1 else ()))
    left, right = (shaping.stretched(x, (*batch, *x.shape[-2:])) for x in (a, b))
    bounds = extents(scope, shape)
    if b.rank == 2 and a.rank >= 2:
        rows = left.reshape(math.prod(left.shape[:-1]), left.shape[-1])
        flat = rows.emit("mm", rows, right, shape=(rows.shape[0], bounds[-1]), dtype=dtype)
        return a.like(flat.reshape(*bounds), shape)
    name = "bmm" if a.rank == b.rank == 3 and left.shape[0] == right.shape[0] else "matmul"
    return a.like(left.emit(name, left, right, shape=bounds, dtype=dtype), shape)


@rule("mm bmm matmul mv dot")
def matmul(node: Op, a: Padded, b: Padded) -> Padded:
    """mm(a: [m, k], b: [k, n]) -> mm of both with 0 past k"""
    return product(a, b, node.result.dtype)


@rule("linear")
def linear(node: Op, x: Padded, weight: Padded, bias: Padded | None) -> Padded:
    """linear(x, w, b) -> x @ w.T + b"""
    result = product(x, weight.movedim(0, -1), node.result.dtype)
    return (
        result
        if bias is None
        else result.like(result.tensor + shaping.stretched(bias, result.shape))
    )


@rule("einsum")
def einsum(node: Op, equation: str, operands: list[Padded], _path: Any) -> Padded:
    """einsum("ik,kj->ij", a, b) -> the same of both with 0 past k"""
    left, arrow, right = equation.replace(" ", "").partition("->")
    scope, inputs = operands[0].scope, left.split(",")
    if not arrow:
        once = sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1)
        right = "..." * ("..." in left) + "".join(once)
    spans = [
        x.rank - len(text.replace("...", "")) for x, text in zip(operands, inputs, strict=True)
    ]
    unnamed = "0123456789"[: max(spans)]
    inputs = [
        text.replace("...", unnamed[len(unnamed) - n :])
        for text, n in zip(inputs, spans, strict=True)
    ]
    right = right.replace("...", unnamed)
    known: dict[str, Dim] = {}
    for x, text in zip(operands, inputs, strict=True):
        for letter, dim in zip(text, x.shape, strict=True):
            (known[letter],) = shaping.common_shape(scope, [known.get(letter, 1)], [dim])
    tensors = []
    for x, text in zip(operands, inputs, strict=True):
        full = shaping.expand(x, [known[letter] for letter in text])
        tensors.append(full.filled(0, [a for a, letter in enumerate(text) if letter not in right]))
    return again(node, [known[letter] for letter in right], equation, tensors)


@rule("scaled_dot_product_attention")
def attention(
    node: Op, query: Padded, key: Padded, value: Padded, mask: Padded | None, *options: Any
) -> Padded:
    """attention(q, k, v) -> the same, with the keys in the padding masked out"""
    scope, (dropout, is_causal, *_) = query.scope, options
    if query.varying([-1]) or key.varying([-1]):
        node.refuse("the size of its heads varies")
    key, value = _agreed(key, -2, value, -2)
    scores = (*query.shape[:-1], key.shape[-2])
    height, width = extents(scope, scores[-2:])
    allowed = scope.mask(scores[-2:], [1]).expand((height, width))
    if is_causal:
        allowed &= scope.iota(width) <= scope.iota(height, 0, 2)
    given: Tensor = (
        scope.constant(0, query.dtype) if mask is None else shaping.stretched(mask, scores)
    )
    if given.dtype == BOOL:
        allowed, given = allowed & given, scope.constant(0, query.dtype)
    bias = where(allowed, given, -math.inf)
    return again(node, query.resized(-1, value.shape[-1]), query, key, value, bias, dropout, False)


@rule("_cdist_forward")
def distances(node: Op, a: Padded, b: Padded, *_: Any) -> Padded:
    """cdist(a: [m, k], b: [n, k]) -> the same of both with 0 past k"""
    a, b = _agreed(a, -1, b, -1)
    batch = shaping.common_shape(a.scope, a.shape[:-2], b.shape[:-2])
    tensors = (shaping.stretched(x, (*batch, *x.shape[-2:])) for x in (a, b))
    return again(node, (*batch, a.shape[-2], b.shape[-2]), *tensors)
