"""Constants as StableHLO's consumers need them: its own, dense, and in f64 only for a reason."""

import math

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.rewrite import Node, rule


def _constant(node: Node[ir.Value], value: ir.Attribute) -> ir.Value:
    return node.builder.create(
        "stablehlo.constant", [node.result.type], (), {"value": value}
    ).result


@rule("constant", "arith")
def own_constant(node: Node[ir.Value]) -> ir.Value:
    """arith.constant -> stablehlo.constant, which torch-mlir omits for scalar operands"""
    if not isinstance(node.result.type, ir.RankedTensorType):
        node.decline("it is no tensor")
    return _constant(node, node.op.attributes["value"])


@rule("empty", "tensor")
def no_elements(node: Node[ir.Value], *_: ir.Value) -> ir.Value:
    """tensor.empty() : tensor<0xf32> -> stablehlo.constant"""
    type = node.result.type
    if not type.has_static_shape or 0 not in type.shape:
        node.decline("it may have elements")
    return _constant(node, ir.Attribute.parse(f"dense<> : {type}", type.context))


@rule("convert", "stablehlo")
def converted_number(node: Node[ir.Value], x: ir.Value) -> ir.Value:
    """convert(constant: f64) -> a constant, as torch-mlir gives each Python float in f64"""
    source, type = ops.producer(x), node.result.type
    if source is not None and source.name == "stablehlo.reshape":
        source = ops.producer(source.operands[0])
    value = None if source is None else literals.attribute_of(source)
    if value is None or str(x.type.element_type) != "f64" or math.prod(x.type.shape) != 1:
        node.decline("its operand is no one number in f64")
    dtype = literals.numpy_dtype(str(type.element_type)) or node.decline("NumPy lacks its type")
    with np.errstate(all="ignore"):
        number = literals.elements(value).astype(dtype)
    return _constant(node, literals.to_dense(number, type.shape, str(type.element_type), x.context))
