"""Operators said with simpler ones. A rewrite that does not apply raises `UnknownError`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import onnx
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import importer, inference, nodes, protos, shapes
from torch_mlir_static.frontends.onnx.facts import Opaque
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values, known
from torch_mlir_static.frontends.onnx.reader import Weights
from torch_mlir_static.frontends.onnx.sizes import differ
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType

_DEFINED_BY_BODY = (
    *("AffineGrid", "Attention", "CausalConvWithState", "CenterCropPad", "GeGLU"),
    *("GroupNormalization", "GroupedMatMul", "LinearAttention", "LogCumSumExp"),
    *("MeanVarianceNormalization", "RMSNormalization", "RotaryEmbedding", "SwiGLU", "Swish"),
    *("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"),
    *("HammingWindow", "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"),
)
"""Stock lacks these or gets some of their forms wrong, and ONNX defines them by other operators."""


def _constant(node: Node) -> Values:
    attribute = node.op.attributes.get("torch.onnx.value")
    if attribute is None or not isinstance(attribute.type, ir.RankedTensorType):
        return [node.value(known(importer.constant_array(node.attributes)))]
    element = str(attribute.type.element_type)
    declared = TensorType.of(node.results[0])
    type = TensorType(tuple(attribute.type.shape), (declared and declared.dtype) or element)
    # Back ends read neither signless integers, nor booleans and scalars from a resource.
    is_small = math.prod(attribute.type.shape) <= literals.MAX_DENSE_ELEMENTS
    if is_small or element == "i1" or element != type.dtype:
        array, dtype = literals.to_array(attribute), literals.numpy_dtype(type.dtype)
        if array is not None and dtype is not None:
            return [node.value(array.astype(dtype, copy=False))]
    literal = node.builder.create("torch.vtensor.literal", [type], (), {"value": attribute})
    return node.sweep.visit(literal, node.opset)


def _identity(node: Node) -> Values:
    return node.operands[:1]


def _dropout(node: Node) -> Values:
    if node.has(2) and node.constant(2).any():
        raise UnknownError
    x = node.operands[0]
    return [x, node.emit("ConstantOfShape", node.emit("Shape", x), value=np.ones(1, bool))]


def _cast(node: Node) -> Values:
    if protos.element_of(node.attribute("to")) != node.tensor(0).dtype:
        raise UnknownError
    return node.operands[:1]


def _cast_like(node: Node) -> Values:
    code = protos.code_of(known(node.tensor(1).dtype))
    return [node.emit("Cast", node.operands[0], to=code, **node.attributes)]


def _resize(node: Node) -> Values:
    """Opset 11 had empty tensors where an operand is left out."""
    count = len(node.operands)
    empty = [
        index for index in range(1, count) if node.has(index) and node.tensor(index).count == 0
    ]
    if not empty:
        raise UnknownError
    operands = [None if index in empty else node.operands[index] for index in range(count)]
    return node.emit_many(node.kind, 1, operands, node.attributes)


def split(node: Node, lengths: Sequence[int]) -> Values:
    """The first operand of `node` in pieces of these lengths, along its attribute `axis`."""
    axis = node.axis(node.attributes.get("axis", 0), len(node.shape()))
    if differ(node.shape()[axis], sum(lengths)) or min(lengths, default=0) < 0:
        node.reject(f"axis {axis} cannot be split into {list(lengths)}")
    bounds = pairwise(accumulate(lengths, initial=0))
    return [node.emit("Slice", node.operands[0], [start], [end], [axis]) for start, end in bounds]


def _split(node: Node) -> Values:
    count = len(node.results)
    if node.has(1) and node.tensor(1).count:
        if len(node.ints(1)) < count:
            node.reject(f"it has {count} outputs for the lengths {node.ints(1)}")
        return split(node, node.ints(1))
    size = node.shape()[node.axis(node.attributes.get("axis", 0), len(node.shape()))]
    if not isinstance(size, int):
        if "num_outputs" in node.attributes:
            raise UnknownError
        return node.emit_many(
            "Split", count, node.operands[:1], {**node.attributes, "num_outputs": count}
        )
    length = -(-size // count)
    if "num_outputs" not in node.attributes:
        return split(node, [length] * count)
    return split(node, [*[length] * (count - 1), size - length * (count - 1)])


def _compress(node: Node) -> Values:
    x, chosen = node.operands[0], np.flatnonzero(node.constant(1))
    if "axis" not in node.attributes:
        x = node.emit("Reshape", x, [-1])
    return [node.emit("Gather", x, chosen, axis=node.attributes.get("axis", 0))]


def _stft(node: Node) -> Values:
    """PyTorch exports a real signal without its last axis, and onnxruntime takes that."""
    if len(node.shape()) != 2:
        raise UnknownError
    signal = node.emit("Unsqueeze", node.operands[0], [2])
    return node.emit_many(node.kind, 1, [signal, *node.operands[1:]], node.attributes)


def _cumsum(node: Node) -> Values:
    """PyTorch sums integers as int64."""
    tensor = node.tensor(0)
    if not tensor.is_integer or tensor.dtype == "si64":
        raise UnknownError
    wide = node.emit("Cast", node.operands[0], to=onnx.TensorProto.INT64)
    sums = node.emit(node.kind, wide, *node.operands[1:], **node.attributes)
    return [node.emit("Cast", sums, to=protos.code_of(tensor.dtype))]


def _wrapping_pad(node: Node) -> Values:
    """Stock's decomposition of a circular pad never ends for most ranks."""
    if node.attributes.get("mode") != "wrap":
        raise UnknownError
    if node.tensor(1).constant is None or node.tensor(0).shape is None:
        return node.refuse("it wraps around by pads that are not constant")
    x = node.operands[0]
    for axis, (before, after) in shapes.paddings(node).items():
        size = node.shape()[axis]
        if not (before or after):
            continue
        if not (isinstance(size, int) and isinstance(before, int) and isinstance(after, int)):
            return node.refuse("it wraps around an axis whose size is not known")
        kept = range(size)[max(-before, 0) : size + min(after, 0)]
        if not kept:
            node.reject(f"axis {axis} has nothing left to wrap around")
        steps = node.emit("Range", -max(before, 0), len(kept) + max(after, 0), 1)
        picked = node.emit("Add", node.emit("Mod", steps, len(kept)), kept.start)
        x = node.emit("Gather", x, picked, axis=axis)
    return [x]


def _has_element(node: Node) -> Values:
    if node.has(0) and isinstance(node.inputs[0], Opaque):
        raise UnknownError
    return [node.value(np.array(node.has(0)))]


def _optional(node: Node) -> Values:
    if node.has(0) and isinstance(node.inputs[0], Opaque):
        raise UnknownError
    return [node.operands[0] if node.has(0) else node.value(None)]


def _by_body(node: Node) -> Values:
    opset = node.sweep.current_opset
    schema: Any = known(protos.schema_of(node.kind, opset))  # Its stubs lack the bodies.
    node.opset = opset
    inference.infer(node)  # An error should name this operator, not one of its body.
    proto = protos.node_proto(node, schema)
    if schema.has_context_dependent_function:
        types = inference.types_of(node, {})
        serialized = [types.get(name, onnx.TypeProto()).SerializeToString() for name in proto.input]
        body = schema.get_context_dependent_function(proto.SerializeToString(), serialized)
        function = onnx.FunctionProto.FromString(body)
    else:
        function = schema.function_body if schema.has_function else onnx.FunctionProto()
    if not function.node:
        raise UnknownError
    del function.output[len(node.results) :]
    defaults = [
        item.default_value for item in schema.attributes.values() if item.default_value.name
    ]
    return inline_function(node, function, [*defaults, *proto.attribute])


def inline_function(
    node: Node, function: onnx.FunctionProto, attributes: Sequence[onnx.AttributeProto]
) -> Values:
    """The results of `function` on the operands of `node`, whose location its ops get."""
    context, location = node.op.context, node.op.location
    holder = ir.Operation.create(
        "torch.operator",
        attributes=nodes.ir_attributes(node.kind, {}, context),
        regions=1,
        loc=location,
        ip=ir.InsertionPoint(node.op),
    )
    block = holder.regions[0].blocks.append()
    point = ir.InsertionPoint(block)
    reader = importer.Importer(context, node.sweep.current_opset, Weights())
    results = reader.inline(function, node.operands, attributes, point, Origin())
    ir.Operation.create("torch.operator_terminator", operands=results, loc=location, ip=point)
    for op in ops.walk(holder.operation):
        op.location = location
    opset = next(item.version for item in function.opset_import if not item.domain)
    return node.inline(block, [], opset)


REWRITES: dict[str, Callable[[Node], Values]] = {
    "Cast": _cast,
    "CastLike": _cast_like,
    "Compress": _compress,
    "Constant": _constant,
    "CumSum": _cumsum,
    "Dropout": _dropout,
    "Identity": _identity,
    "Optional": _optional,
    "OptionalGetElement": _optional,
    "OptionalHasElement": _has_element,
    "Pad": _wrapping_pad,
    "Resize": _resize,
    "STFT": _stft,
    "Split": _split,
    **dict.fromkeys(_DEFINED_BY_BODY, _by_body),
}
