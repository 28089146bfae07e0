"""The types of an operator's results: ONNX's own inference, under the rules of `shapes`."""

from __future__ import annotations

import re
from contextlib import suppress

import onnx
from onnx import numpy_helper

from torch_mlir_static.frontends.onnx import contrib, protos, shapes
from torch_mlir_static.frontends.onnx.facts import MAX_PARTLY_KNOWN, Fact, Tensor, fact_of_type
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, without_sizes
from torch_mlir_static.frontends.onnx.sizes import Size, Symbolic, at_least, differ, unknown_size
from torch_mlir_static.ir import literals

_MAX_PASSED_INTEGERS = 4096
_ERROR_TAG = re.compile(r"\[\w+Error\]\s*|\(op_type:[^)]*\):\s*")


def infer(node: Node) -> list[Fact]:
    """A fact for each result. Raises `InputError` if the operator cannot take its operands."""
    schema = protos.schema_of(node.kind, node.opset)
    if schema is None:
        return _without_schema(node)
    if not all(fact is None or (isinstance(fact, Tensor) and fact.dtype) for fact in node.inputs):
        return [fact_of_type(without_sizes(result.type)) for result in node.results]
    if rule := shapes.RULES.get(node.kind):
        with suppress(UnknownError):
            return [Tensor(_dtype(node), tuple(rule(node)))]
    return _ask_onnx(node, schema)


def check_attributes(node: Node) -> None:
    """Raise `InputError` for an attribute of the wrong type, before a rule relies on it."""
    for name, type in protos.attribute_types(node.kind, node.opset).items():
        if name in node.attributes and not _has_type(node.attributes[name], type):
            node.reject(f"its attribute {name!r} must be of type {type}")


def _has_type(value: object, type: str) -> bool:
    if type.endswith("S"):
        return isinstance(value, list) and all(_has_type(item, type[:-1]) for item in value)
    return isinstance(value, {"INT": int, "FLOAT": float, "STRING": str}[type])


def _without_schema(node: Node) -> list[Fact]:
    facts = [fact_of_type(result.type) for result in node.results]
    with suppress(UnknownError):
        facts[:1] = [contrib.first_result(node)]
    if node.kind == "SkipSimplifiedLayerNormalization":  # Its fourth result is the plain sum.
        facts[3:] = facts[:1] * len(facts[3:])
    return facts


def _dtype(node: Node) -> str | None:
    if node.kind != "ConstantOfShape":
        return node.tensor(0).dtype
    value = node.attributes.get("value")
    return "f32" if value is None else literals.element_type(value.dtype)


def types_of(node: Node, symbols: dict[Symbolic, str]) -> dict[str, onnx.TypeProto]:
    """The operands' types by their names in `protos.node_proto`. Adds to `symbols`."""
    types = {}
    for index, fact in enumerate(node.inputs):
        if not isinstance(fact, Tensor):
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


def _ask_onnx(node: Node, schema: onnx.defs.OpSchema) -> list[Fact]:
    symbols: dict[Symbolic, str] = {}
    data = {
        f"in{index}": numpy_helper.from_array(fact.constant)
        for index, fact in enumerate(node.inputs)
        if isinstance(fact, Tensor) and fact.constant is not None
        if fact.count <= (_MAX_PASSED_INTEGERS if fact.is_integer else MAX_PARTLY_KNOWN)
    }
    try:
        proto = protos.node_proto(node, schema)
        found = onnx.shape_inference.infer_node_outputs(
            schema,
            proto,
            types_of(node, symbols),
            data,
            opset_imports=[onnx.OperatorSetIdProto(version=node.opset)],
        )
    except (
        onnx.shape_inference.InferenceError,
        onnx.checker.ValidationError,
        *(TypeError, ValueError, IndexError, RuntimeError),  # What its C++ exceptions become.
    ) as error:
        node.reject(_ERROR_TAG.sub("", str(error)).strip().partition("\n")[0])
    by_name = {name: size for size, name in symbols.items()}
    facts = [
        _fact(node, found.get(name), by_name) or fact_of_type(without_sizes(result.type))
        for name, result in zip(proto.output, node.results, strict=True)
    ]
    _check_convolution(node)
    return facts


def _fact(node: Node, type: onnx.TypeProto | None, symbols: dict[str, Symbolic]) -> Tensor | None:
    if type is None or not type.HasField("tensor_type"):
        return None
    dtype = protos.element_of(type.tensor_type.elem_type)
    if not type.tensor_type.HasField("shape"):
        return Tensor(dtype, None)
    shape: list[Size] = []
    for dim in type.tensor_type.shape.dim:
        if dim.dim_value < 0:
            node.reject(f"it would give the negative size {dim.dim_value}")
        is_fixed = dim.HasField("dim_value")
        shape.append(dim.dim_value if is_fixed else symbols.get(dim.dim_param) or unknown_size())
    return Tensor(dtype, tuple(shape))


def _check_convolution(node: Node) -> None:
    """ONNX's inference lets an input through that is too small, or has the wrong channels."""
    if node.kind != "Conv":
        return
    with suppress(UnknownError):
        image, weight = node.shape(0), node.shape(1)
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
