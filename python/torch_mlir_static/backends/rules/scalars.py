"""Numbers taken out of a tensor at run time stay tensors: TOSA and StableHLO have no others."""

from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.rules.pads import bordered
from torch_mlir_static.rewrite import Node, Stage, forms, rule
from torch_mlir_static.rewrite.dtypes import tensor_form
from torch_mlir_static.rewrite.scalars import lift
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, where


def _lifted(node: Node, item: Any) -> Tensor:
    number = lift(node.builder, item) if isinstance(item, ir.Value) else None
    return number or node.decline("it takes no number that comes out of a tensor")


@rule(
    forms("add sub mul div remainder eq ne lt le gt ge", "{}.Scalar")
    + "div.Scalar_mode pow.Tensor_Scalar",
    stage=Stage.SCALARS,
    scalars=True,
)
def with_number(node: Node, x: Any, y: Any, *rest: Any) -> Tensor:
    """mul.Scalar(x, item(t)) -> mul.Tensor(x, t)"""
    number = _lifted(node, y)
    if not isinstance(x, Tensor):
        node.decline("its first operand is no tensor")
    return node.result.emit(tensor_form(node.name), x, number, *rest)


@rule(
    "prim.NumToTensor.Scalar aten.full aten.fill.Scalar",
    dialect="",
    stage=Stage.SCALARS,
    scalars=True,
)
def from_number(node: Node, *operands: Any) -> Tensor:
    """NumToTensor(item(t) + 1) -> t + 1, and likewise full and fill"""
    number = _lifted(node, operands[node.name in ("full", "fill.Scalar")])
    return number.to(node.result.dtype).expand(node.result.shape)


@rule("arange.start_step", stage=Stage.SCALARS, scalars=True)
def range_from(node: Node, start: Any, _stop: Any, step: Any, *_: Any) -> Tensor:
    """arange(item(t), item(t) + 3) -> t + [0, 1, 2]"""
    if isinstance(step, ir.Value):
        node.decline("its step is not constant")
    first = _lifted(node, start)
    steps = node.result.constant(np.arange(node.result.numel) * step)
    return steps + first.to(node.result.dtype)


@rule("constant_pad_nd", stage=Stage.SCALARS, scalars=True)
def pad_with(node: Node, x: Any, pads: Any, fill: Any) -> Tensor:
    """constant_pad_nd(x, [1, 0], item(t)) -> cat([expand(t), x])"""
    if not (isinstance(pads, list) and all(isinstance(amount, int) for amount in pads)):
        node.decline("its amounts are not constant")
    if not node.result.numel:
        node.decline("its result has no elements")
    return bordered(x, pads, _lifted(node, fill).to(x.dtype))


@rule("slice.Tensor", stage=Stage.SCALARS, scalars=True)
def slice_from(node: Node, x: Any, dim: Any, start: Any, _stop: Any, step: Any) -> Tensor:
    """slice(x, item(t), item(t) + 3) -> index_select(x, t + [0, 1, 2])"""
    if not (isinstance(x, Tensor) and isinstance(dim, int) and isinstance(step, int)):
        node.decline("its dim or its step is not constant")
    first = _start(node, start, x.shape[dim])
    return take(x, dim, first.iota(node.result.shape[dim]) * step + first)


@rule("slice_scatter", stage=Stage.SCALARS, scalars=True)
def paste_from(
    node: Node, x: Any, part: Any, dim: Any, start: Any, _stop: Any, step: Any
) -> Tensor:
    """x[item(t):item(t) + 3] = v -> where(t <= i < t + 3, v[i - t], x)"""
    if not (isinstance(part, Tensor) and part.numel and isinstance(dim, int) and step == 1):
        node.decline("its part is empty, or its dim or its step is not plain")
    offsets = x.iota(x.shape[dim]) - _start(node, start, x.shape[dim])
    places = offsets.binary("maximum", 0).binary("minimum", part.shape[dim] - 1)
    is_inside = places.eq(offsets).reshape(offsets.numel, *[1] * (x.rank - 1 - dim % x.rank))
    return where(is_inside, take(part.to(x.dtype), dim, places), x)


def _start(node: Node, start: Any, size: int) -> Tensor:
    first = _lifted(node, start).to(INDEX)
    return where(first < 0, first + size, first).binary("maximum", 0)
