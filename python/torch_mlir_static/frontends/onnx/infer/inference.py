"""What ONNX's own schemas say of an operator: whether it is valid, and the types of its results."""

from __future__ import annotations

import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer.facts import MAX_PARTLY_KNOWN, Fact, Known, fact_of_type
from torch_mlir_static.frontends.onnx.infer.sizes import (
    Size,
    Symbolic,
    at_least,
    differ,
    unknown_size,
)
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.operators import without_sizes
from torch_mlir_static.rewrite import DeclinedError, Node

_MAX_PASSED_INTEGERS = 4096
_ERROR_TAG = re.compile(r"\[\w+Error\]\s*|\(op_type:[^)]*\):\s*")


def infer(node: Node[Value]) -> list[Fact]:
    """A fact for each result. Rejects an operator that cannot take its operands."""
    schema = protos.schema_of(node.name, node.result.site.sweep.current_opset)
    if schema is None:
        return [fact_of_type(result.type) for result in node.op.results]
    if not all(isinstance(x.fact, Known) and x.fact.dtype for x in node.operands if x):
        return [fact_of_type(without_sizes(result.type)) for result in node.op.results]
    answers, question = node.result.site.sweep.inferred, _question(node)
    facts = answers.get(question) or _ask_onnx(node, schema)
    if question and all(fact and fact.static_shape is not None for fact in facts):
        answers[question] = facts
    pairs = zip(facts, node.op.results, strict=True)
    return [fact or fact_of_type(without_sizes(result.type)) for fact, result in pairs]


def _question(node: Node[Value]) -> Hashable:
    """All that ONNX is told of `node`; None unless that is plain numbers and text."""
    operands: list[Hashable] = []
    for fact in (x and x.tensor for x in node.operands):
        if fact and fact.static_shape is None:
            return None
        data = fact.constant if fact and _is_passed(fact) else None
        operands.append(fact and (fact.dtype, fact.shape, None if data is None else data.tobytes()))
    if any(isinstance(value, np.ndarray) for value in node.attributes.values()):
        return None
    return node.name, len(node.results), repr(node.attributes), *operands


def _is_passed(fact: Known) -> bool:
    return fact.count <= (_MAX_PASSED_INTEGERS if fact.is_integer else MAX_PARTLY_KNOWN)


def check_operands(node: Node[Value], schema: Any) -> None:
    """Reject operands that a rule cannot be called with. Without a schema, it needs the first."""
    if schema is None:
        if not any(node.operands[:1]) and node.name != "Scan":  # Its first form may lack it.
            node.reject("it lacks its input 0")
        return
    if len(node.operands) > schema.max_input:
        node.reject(f"it has {len(node.operands)} inputs, and takes at most {schema.max_input}")
    for index, formal in enumerate(schema.inputs):
        option, least = formal.option.name, formal.min_arity
        given = node.operands[index : None if option == "Variadic" else index + 1]
        if option != "Optional" and (len(given) < least or not all(given)):
            node.reject(f"it lacks its input {index}")


def check_attributes(node: Node[Value], opset: int) -> None:
    """Reject an attribute of the wrong type, before a rule relies on it."""
    types = protos.attribute_types(node.name, opset)
    for name, value in node.attributes.items():
        if value is None:
            node.reject(f"its attribute {name!r} was elided or cannot be read")
        if name in types and not _has_type(value, types[name]):
            node.reject(f"its attribute {name!r} must be of type {types[name]}")


def _has_type(value: object, type: str) -> bool:
    if type.endswith("S"):
        return isinstance(value, list) and all(_has_type(item, type[:-1]) for item in value)
    return isinstance(value, {"INT": int, "FLOAT": float, "STRING": str}[type])


def types_of(node: Node[Value], symbols: dict[Symbolic, str]) -> dict[str, onnx.TypeProto]:
    """The operands' types by their names in `protos.node_proto`. Adds to `symbols`."""
    types = {}
    for index, fact in enumerate(x and x.fact for x in node.operands):
        if not isinstance(fact, Known):
            continue
        types[f"in{index}"] = type = onnx.TypeProto()
        type.tensor_type.elem_type = protos.code_of(fact.dtype)
        if fact.shape is not None:
            type.tensor_type.shape.SetInParent()
        for size in fact.shape or ():
            if isinstance(size, int):
                type.tensor_type.shape.dim.add(dim_value=size)
            else:
                type.tensor_type.shape.dim.add(
                    dim_param=symbols.setdefault(size, f"s{len(symbols)}")
                )
    return types


def _ask_onnx(node: Node[Value], schema: onnx.defs.OpSchema) -> list[Known | None]:
    symbols: dict[Symbolic, str] = {}
    data = {
        f"in{index}": numpy_helper.from_array(fact.constant)
        for index, fact in enumerate(x and x.fact for x in node.operands)
        if isinstance(fact, Known) and fact.constant is not None and _is_passed(fact)
    }
    try:
        proto = protos.node_proto(node, schema)
        found = onnx.shape_inference.infer_node_outputs(
            schema,
            proto,
            types_of(node, symbols),
            data,
            opset_imports=[onnx.OperatorSetIdProto(version=node.result.site.sweep.current_opset)],
        )
    except (
        onnx.shape_inference.InferenceError,
        onnx.checker.ValidationError,
        *(TypeError, ValueError, IndexError, RuntimeError),  # What its C++ exceptions become.
    ) as error:
        node.reject(_ERROR_TAG.sub("", str(error)).strip().partition("\n")[0])
    by_name = {name: size for size, name in symbols.items()}
    _check_convolution(node)
    return [_fact(node, found.get(name), by_name) for name in proto.output]


def _fact(
    node: Node[Value], type: onnx.TypeProto | None, symbols: dict[str, Symbolic]
) -> Known | None:
    if type is None or not type.HasField("tensor_type"):
        return None
    dtype = protos.element_of(type.tensor_type.elem_type)
    if not type.tensor_type.HasField("shape"):
        return Known(dtype, None)
    shape: list[Size] = []
    for dim in type.tensor_type.shape.dim:
        if dim.dim_value < 0:
            node.reject(f"it would give the negative size {dim.dim_value}")
        if dim.HasField("dim_value"):
            shape.append(dim.dim_value)
        else:
            shape.append(symbols[dim.dim_param] if dim.dim_param in symbols else unknown_size())
    return Known(dtype, tuple(shape))


def _check_convolution(node: Node[Value]) -> None:
    """ONNX's inference lets an input through that is too small, or has the wrong channels."""
    if node.name != "Conv":
        return
    with suppress(DeclinedError):
        image, weight = node.operands[0].shape, node.operands[1].shape
        channels = weight[1] * node.attributes.get("group", 1)
        if differ(image[1], channels):
            node.reject(f"its weight is for {channels} channels")
        if node.attributes.get("auto_pad", "NOTSET").startswith("SAME"):
            return
        rank = len(image) - 2
        pads = node.attributes.get("pads", [0] * 2 * rank)
        for axis, dilation in enumerate(node.attributes.get("dilations", [1] * rank)):
            padded = image[axis + 2] + pads[axis] + pads[axis + rank]
            if at_least((weight[axis + 2] - 1) * dilation, padded):
                node.reject("its kernel is larger than the padded input")
