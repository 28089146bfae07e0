"""Operators that are a constant, their operand, or a few simpler operators."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import carriers, protos
from torch_mlir_static.frontends.onnx.infer.facts import Opaque
from torch_mlir_static.frontends.onnx.infer.sizes import differ
from torch_mlir_static.frontends.onnx.infer.slices import paddings
from torch_mlir_static.frontends.onnx.infer.value import (
    Value,
    again,
    known,
    only_if_padded,
    refusing,
)
from torch_mlir_static.frontends.onnx.read.importer import constant_array
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, RejectedError, rule


@rule("Constant", "onnx")
def constant(node: Node[Value]) -> Value:
    """Constant -> a literal"""
    attribute, site = node.op.attributes.get("torch.onnx.value"), node.result.site
    if attribute is None or not isinstance(attribute.type, ir.RankedTensorType):
        return site.operand(known(constant_array(node.attributes), "its value"))
    element = str(attribute.type.element_type)
    declared = TensorType.of(node.result.value)
    type = TensorType(tuple(attribute.type.shape), (declared and declared.dtype) or element)
    # Back ends read neither signless integers, nor booleans and scalars from a resource.
    is_small = math.prod(attribute.type.shape) <= literals.MAX_DENSE_ELEMENTS
    dtype = literals.numpy_dtype(type.dtype)
    is_odd = element == "i1" or element != type.dtype or element in carriers.CARRIERS
    if (is_small or is_odd) and dtype is not None:
        return site.operand(node.attributes["value"].astype(dtype, copy=False))
    literal = site.create("torch.vtensor.literal", [type], (), {"value": attribute})
    return site.operand(site.sweep.visit(literal, site.opset)[0])


@rule("Identity", "onnx")
def identity(node: Node[Value], x: Value) -> Value:
    """Identity(x) -> x"""
    return x


@rule("Dropout", "onnx")
def dropout(node: Node[Value], x: Value, _ratio: Any = None, training: Any = None) -> list[Value]:
    """Dropout(x) -> x, and a mask that is all true"""
    if training and training.tensor.constant is None:
        node.refuse("whether it trains is an input; make its training_mode a constant")
    if training and training.array.any():
        node.decline("it is in training mode")
    mask = x.op("Shape").op("ConstantOfShape", value=np.ones(1, bool))
    return [x, mask.to(x.dtype) if x.site.opset < 10 else mask]


@rule("Cast", "onnx")
def same_type(node: Node[Value], x: Value) -> Value:
    """Cast(x) to the type of x -> x"""
    if protos.element_of(node.attributes["to"]) != x.dtype:
        node.decline("it changes the type")
    return x


@rule("CastLike", "onnx")
def cast_like(node: Node[Value], x: Value, like: Value) -> Value:
    """CastLike(x, y) -> Cast(x)"""
    return x.op("Cast", to=protos.code_of(like.dtype), **node.attributes)


@rule("Split", "onnx")
def split(node: Node[Value], x: Value, lengths: Value | None = None) -> list[Value]:
    """Split(x) -> one Slice for each piece"""
    axis, count = x.axis(node.attributes.get("axis", 0)), len(node.results)
    if lengths and lengths.tensor.count:
        if lengths.tensor.constant is None:
            only_if_padded(node, lengths.sizes)
            each = [lengths.op("Gather", [index]) for index in range(count)]
            ends = accumulate(each, lambda a, b: a.op("Add", b), initial=x.constant([0]))
            return [x.op("Slice", start, end, [axis]) for start, end in pairwise(ends)]
        if len(lengths.ints) < count:
            node.reject(f"it has {count} outputs for the lengths {lengths.ints}")
        return pieces(x, axis, lengths.ints)
    size = x.shape[axis]
    if not isinstance(size, int):
        width = x.op("Shape").op("Gather", [axis]).op("Add", count - 1).op("Div", count)
        bounds = pairwise(width.op("Mul", index) for index in range(count + 1))
        return [x.op("Slice", start, end, [axis]) for start, end in bounds]
    length = -(-size // count)
    last = size - length * (count - 1) if "num_outputs" in node.attributes else length
    return pieces(x, axis, [*[length] * (count - 1), last])


def pieces(x: Value, axis: int, lengths: Sequence[int]) -> list[Value]:
    if differ(x.shape[axis], sum(lengths)) or min(lengths, default=0) < 0:
        raise RejectedError(f"axis {axis} cannot be split into {list(lengths)}")
    bounds = pairwise(accumulate(lengths, initial=0))
    return [x.op("Slice", [start], [end], [axis]) for start, end in bounds]


@rule("Compress", "onnx")
def compress(node: Node[Value], x: Value, condition: Value) -> Value:
    """Compress(x, condition) -> Gather(x, NonZero(condition))"""
    flags = condition.tensor.constant
    chosen = condition.op("NonZero").op("Squeeze", [0]) if flags is None else np.flatnonzero(flags)
    x = x if "axis" in node.attributes else x.op("Reshape", [-1])
    return x.op("Gather", chosen, axis=node.attributes.get("axis", 0))


@rule("Range", "onnx")
def whole_range(node: Node[Value], start: Value, limit: Value, step: Value) -> Value:
    """Range(0.0, Cast(n), 1.0) -> Cast(Range(0, n, 1)), whose length is still known to be n"""
    count = limit.made_by("Cast").operands[0]
    numbers = [float(x.array.sum()) for x in (start, step)]
    is_whole = count.dtype == "si64" and all(number.is_integer() for number in numbers)
    if not is_whole or limit.dtype not in ("f32", "f64") or limit.tensor.constant is not None:
        node.decline("it is no range of whole floats up to a size")
    return start.constant(int(numbers[0])).op("Range", count, int(numbers[1])).to(limit.dtype)


@rule("OneHot", "onnx")
def one_hot(node: Node[Value], indices: Value, depth: Value, values: Value) -> Value:
    """OneHot with a dim that varies -> Where(indices == Range(depth), on, off)"""
    only_if_padded(node, [*indices.shape, *depth.to("si64").sizes])
    rank, depth = indices.rank + 1, depth.to("si64").op("Reshape", [])
    axis, indices = node.attributes.get("axis", -1) % rank, indices.to("si64")
    indices = indices.op("Less", 0).op("Where", indices.op("Add", depth), indices)
    classes = depth.constant(0).op("Range", depth, 1).op("Reshape", [-1, *[1] * (rank - 1 - axis)])
    is_on = indices.op("Unsqueeze", [axis]).op("Equal", classes)
    return is_on.op("Where", values.op("Gather", 1), values.op("Gather", 0))


@rule("STFT", "onnx")
def real_signal(node: Node[Value], x: Value, *rest: Any) -> list[Value]:
    """A real signal without its last axis, as PyTorch exports it -> with it"""
    if x.rank != 2:
        node.decline("its signal has a last axis")
    return again(node, x.op("Unsqueeze", [2]), *rest)


@rule("Pad", "onnx")
def wrap(node: Node[Value], x: Value, pads: Value, _: Any = None, axes: Any = None) -> Value:
    """Pad<mode = "wrap"> -> Gather, since torch-mlir's decomposition never ends for most ranks"""
    if node.attributes.get("mode") != "wrap":
        node.decline("it does not wrap around")
    with refusing("it wraps around by pads that are not constant"):
        added = paddings(x, x.constant(pads.array), axes)
    for axis, (before, after) in added.items():
        size = x.shape[axis]
        if not (before or after):
            continue
        if not (isinstance(size, int) and isinstance(before, int) and isinstance(after, int)):
            node.refuse("it wraps around an axis whose size is not known")
        kept = range(size)[max(-before, 0) : size + min(after, 0)]
        if not kept:
            node.reject(f"axis {axis} has nothing left to wrap around")
        steps = x.constant(-max(before, 0)).op("Range", len(kept) + max(after, 0), 1)
        x = x.op("Gather", steps.op("Mod", len(kept)).op("Add", kept.start), axis=axis)
    return x


@rule("Optional OptionalGetElement OptionalHasElement", "onnx")
def optional(node: Node[Value], x: Value | None = None) -> Value:
    """An optional -> what it holds, or whether it holds anything"""
    if x and isinstance(x.fact, Opaque):
        node.decline("whether it holds anything is not known")
    return node.result.constant(np.array(bool(x)) if node.name == "OptionalHasElement" else x)
