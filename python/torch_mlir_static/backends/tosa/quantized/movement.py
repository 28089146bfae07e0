"""The rules for ops that only move elements, and so work on the integers as they are."""

from functools import partial
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.quantized import codings, layout, picking, reals
from torch_mlir_static.backends.tosa.quantized.choices import comparable, shared_coding
from torch_mlir_static.backends.tosa.quantized.integers import compact, varying_dims
from torch_mlir_static.backends.tosa.quantized.layout import Laid
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Constant, Real
from torch_mlir_static.backends.tosa.quantized.weights import Weight
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import Coding


@rule(codings.RESHAPES)
def reshape(node: Node, x: Real, *_: Any) -> Real:
    """view(x) -> reshape, after a transpose only if dims merge that are stored apart"""
    return x.moved(lambda y: y.reshape(node.result.shape))


other_reshape = reshape.on(codings.OTHER_RESHAPES, "")


@rule("permute transpose.int")
def permute(node: Node, x: Real, *dims: Any) -> Real:
    """permute(x) -> x, whose axes now stand for other dims"""
    order = np.arange(len(x.shape))
    if node.name == "permute":
        order = order[dims[0]]
    else:
        order[list(dims)] = order[list(dims[::-1])]
    return x.moved(lambda y: y.transpose(order.tolist()))


@rule("broadcast_to")
def broadcast(node: Node, x: Real, _sizes: Any) -> Real:
    """broadcast_to(x) -> tile"""
    return x.moved(partial(picking.expand, shape=node.result.shape))


def _take(x: Real, dim: int, index: Array) -> Real:
    dim %= len(x.shape)
    return x.moved(partial(picking.take, dim=dim, index=index.ravel() % x.shape[dim]))


@rule("slice.Tensor select.int")
def slice_(node: Node, x: Real, dim: int, *bounds: Any) -> Real:
    """x[1:5] -> slice; x[::2] -> slice(reshape(x))"""
    places = np.arange(x.shape[dim])[slice(*bounds) if len(bounds) > 1 else bounds[0]]
    return reshape(node, _take(x, dim, np.asarray(places)))


@rule("flip")
def flip(_: Node, x: Real, dims: list[int]) -> Real:
    """flip(x) -> reverse"""
    for dim in dims:
        x = _take(x, dim, np.arange(x.shape[dim])[::-1])
    return x


@rule("index_select")
def index_select(node: Node, x: Real, dim: int, index: Constant | Laid) -> Real:
    """index_select(x, constant) -> slices; else gather"""
    if isinstance(index, Constant):
        return reshape(node, _take(x, dim, index.values))
    if not isinstance(index, Laid):
        node.decline("its indices are 8 bits wide")
    flat = Laid.plain(index.stored().reshape([int(np.prod(index.shape))]).to("i32"))
    if isinstance(x, Constant):
        x = _as_coded(node, x, flat)
    x = x.plain() if isinstance(x, Wide) else x
    return reshape(node, x.moved(lambda y: picking.gather(y, dim % y.ndim, flat)))


@rule("embedding")
def embedding(node: Node, table: Real, index: Constant | Laid, *_: Any) -> Real:
    """embedding(table, ids) -> gather"""
    return index_select(node, table, 0, index)


def _as_coded(node: Node, x: Constant, like: Laid) -> Coded:
    if x.scale is None and node.result.dtype in codings.BYTES:
        codes = Coding.of_integers(x.data.dtype).encode(x.data)
        return Coded.of_integers(
            Laid.plain(like.value.constant(codes, "i8", x.shape)), x.data.dtype
        )
    weight = Weight.of(x)
    if weight.scale.size > 1 or weight.zero.size > 1:
        node.decline("its table has more than one scale")
    coding = Coding(weight.scale.item(), weight.zero.item())
    return Coded.of(Laid.plain(weight.emit(like.value, weight.codes)), coding)


@rule("index.Tensor_hacked_twin")
def index(node: Node, x: Real, indices: list[Any]) -> Real:
    """x[rows[:, None], columns] -> index_select for each dim"""
    if len(indices) == 1:
        (rows,) = indices
        if isinstance(rows, Laid):
            places = rows.value.to("i32")
            rows = rows.holding(places + ((places >> 31) & x.shape[0]))  # A negative one wraps.
        return index_select(node, x, 0, rows)
    if not all(isinstance(item, Constant) for item in indices):
        node.decline("its indices are not constant")
    arrays = np.broadcast_arrays(*(item.values for item in indices))
    dims = [varying_dims(compact(array), array.ndim) for array in arrays]
    if arrays[0].ndim != len(arrays) or any(own not in ([], [n]) for n, own in enumerate(dims)):
        leading = x.shape[: len(arrays)]
        flat = x.moved(lambda y: y.reshape((int(np.prod(leading)), *x.shape[len(arrays) :])))
        return reshape(node, _take(flat, 0, np.ravel_multi_index(arrays, leading, mode="wrap")))
    for dim, array in enumerate(arrays):
        x = _take(x, dim, np.broadcast_to(compact(array).ravel(), array.shape[dim]))
    return x


@rule("cat")
def cat(node: Node, parts: list[Real], dim: int) -> Real:
    """cat(parts) -> concat, of the parts in one coding"""
    if any(isinstance(part, Laid) for part in parts):
        node.decline("a part is not quantized")
    constants = [part.values for part in parts if isinstance(part, Constant)]
    if len(constants) == len(parts):
        return Constant(np.concatenate(constants, dim))
    ints, meaning = comparable(node, parts)
    return meaning(layout.concatenate(ints, dim))


def _is_only_pooled(value: ir.Value) -> bool:
    """Whether only max pools see `value`, for which its least element serves as minus infinity."""
    users = [(use.owner.operation, ops.name_of(use.owner)) for use in value.uses]
    return all(
        _is_only_pooled(op.result) if name == "aten.constant_pad_nd" else "max_pool" in name
        for op, name in users
    )


@rule("constant_pad_nd")
def pad(node: Node, x: Real, pads: list[int], fill: float) -> Real:
    """constant_pad_nd(x, fill) -> pad with the code of fill"""
    pairs = [*zip(pads[::2], pads[1::2], strict=True)]
    amounts = [(0, 0)] * (len(x.shape) - len(pairs)) + pairs[::-1]
    if isinstance(x, Constant):
        return Constant(np.pad(x.values, amounts, constant_values=fill))
    if isinstance(x, Coded) and fill == -np.inf and _is_only_pooled(node.result.value):
        fill = x.table.min()
    if coding := shared_coding(node, [x, filler := Constant(np.asarray(fill))]):
        (ints, _), meaning = comparable(node, [x, filler])
        return meaning(ints.pad(amounts, int(coding.encode(fill))))
    number = reals.widen(x).shifted(-fill).plain()
    padded = number.ints.pad(amounts, 0)
    least, most = min(number.least, 0), max(number.most, 0)
    return Wide.of(padded, least, most, number.unit, number.grain).shifted(fill)
