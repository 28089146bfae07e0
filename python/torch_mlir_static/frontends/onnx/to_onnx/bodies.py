"""Operators that torch-mlir lacks or gets wrong, and that ONNX defines by other operators."""

from typing import Any

import onnx
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.value import Value, known
from torch_mlir_static.frontends.onnx.read.files import Weights
from torch_mlir_static.frontends.onnx.read.importer import Importer
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.rewrite import Node, rule

_DEFINED_BY_BODY = """Attention CausalConvWithState CenterCropPad GeGLU
    GroupNormalization GroupedMatMul HammingWindow LinearAttention
    MeanVarianceNormalization NegativeLogLikelihoodLoss Pack ReduceL1 ReduceL2 ReduceLogSum
    ReduceSumSquare RMSNormalization RotaryEmbedding SoftmaxCrossEntropyLoss SwiGLU Swish Unpack"""


@rule(_DEFINED_BY_BODY, "onnx")
def by_body(node: Node[Value], *operands: Any) -> list[Value]:
    """The operator -> the function that ONNX defines it by"""
    site, context, location = node.result.site, node.op.context, node.op.location
    schema: Any = known(protos.schema_of(node.name, site.sweep.current_opset), "its definition")
    inference.infer(node)  # An error should name this operator, not one of its body.
    proto = protos.node_proto(node, schema)
    function = _body(node, schema, proto)
    del function.output[len(node.results) :]
    defaults = [a.default_value for a in schema.attributes.values() if a.default_value.name]

    holder, _ = site.nest("torch.operator", [], [], regions=1)
    holder.attributes["name"] = node.op.attributes["name"]
    block = holder.regions[0].blocks.append()
    point = ir.InsertionPoint(block)
    results = Importer(context, site.sweep.current_opset, Weights()).inline(
        function, list(node.op.operands), [*defaults, *proto.attribute], point, Origin()
    )
    ir.Operation.create("torch.operator_terminator", operands=results, loc=location, ip=point)
    for op in ops.walk(holder):
        op.location = location
    opset = next(item.version for item in function.opset_import if not item.domain)
    return site.inline(block, [], opset)


@rule("AffineGrid", "onnx")
def affine_grid(node: Node[Value], theta: Value, size: Value) -> list[Value]:
    """AffineGrid -> its function, unless that divides by zero"""
    sizes = size.tensor.data
    if node.attributes.get("align_corners") and sizes is not None and 1 in sizes.tolist()[2:]:
        node.refuse("ONNX does not define align_corners for a size of 1, and runtimes differ on it")
    return by_body(node, theta, size)


@rule("LogCumSumExp", "onnx")
def dynamic_log_of_sum(node: Node[Value], x: Value) -> list[Value]:
    """LogCumSumExp of a dynamic shape -> its function"""
    if x.tensor.static_shape is not None:
        node.decline("its shape is static, so it has a shorter form")
    return by_body(node, x)


def _body(node: Node[Value], schema: Any, proto: onnx.NodeProto) -> onnx.FunctionProto:
    if schema.has_context_dependent_function:
        types = inference.types_of(node, {})
        serialized = [types.get(name, onnx.TypeProto()).SerializeToString() for name in proto.input]
        body = schema.get_context_dependent_function(proto.SerializeToString(), serialized)
        function: onnx.FunctionProto = onnx.FunctionProto.FromString(body)
    else:
        function = schema.function_body if schema.has_function else onnx.FunctionProto()
    if not function.node:
        node.decline("ONNX has no body for this form")
    return function
