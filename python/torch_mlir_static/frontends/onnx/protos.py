"""Operators and facts as ONNX protos, for ONNX's inference and for onnxruntime."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from torch_mlir_static.ir import literals
from torch_mlir_static.rewrite import Node


@cache
def schema_of(kind: str, opset: int) -> onnx.defs.OpSchema | None:
    """The standard operator `kind`, if `opset` has one."""
    return onnx.defs.get_schema(kind, opset) if onnx.defs.has(kind, opset, "") else None


@cache
def attribute_types(kind: str, opset: int) -> dict[str, str]:
    """The type of each attribute that holds numbers or text, such as `INT` or `FLOATS`."""
    schema: Any = schema_of(kind, opset)  # Its stubs lack the names of types.
    types = {name: item.type.name for name, item in schema.attributes.items()} if schema else {}
    return {name: type for name, type in types.items() if type.startswith(("INT", "FLOAT", "STR"))}


@cache
def element_of(code: int) -> str | None:
    """The torch dialect's element type for a `TensorProto.DataType`."""
    if code not in helper.get_all_tensor_dtypes():
        return None
    return literals.element_type(helper.tensor_dtype_to_np_dtype(code))


@cache
def code_of(element: str | None) -> int:
    """The `TensorProto.DataType` of an element type; UNDEFINED if there is none."""
    codes = (code for code in helper.get_all_tensor_dtypes() if element_of(code) == element)
    return next(codes, 0) if element else 0


def node_proto(node: Node[Any], schema: onnx.defs.OpSchema) -> onnx.NodeProto:
    """`node` with the inputs `in0`, `in1`, ... and the outputs `out0`, `out1`, ..."""
    inputs = [f"in{index}" if given else "" for index, given in enumerate(node.operands)]
    outputs = [f"out{index}" for index in range(len(node.results))]
    proto = onnx.NodeProto(op_type=node.name, input=inputs, output=outputs)
    for name, value in node.attributes.items():
        proto.attribute.append(_attribute(name, value, schema))
    return proto


def _attribute(name: str, value: Any, schema: onnx.defs.OpSchema) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        return helper.make_attribute(name, numpy_helper.from_array(value))
    if value == []:  # Only the schema knows what it is a list of.
        declared: Any = schema.attributes.get(name)
        type: Any = int(declared.type.value) if declared else onnx.AttributeProto.INTS
        return onnx.AttributeProto(name=name, type=type)
    return helper.make_attribute(name, value)
