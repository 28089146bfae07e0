"""Result shapes of those operators of onnxruntime's own domain that torch-mlir converts.

ONNX has no inference for them, so each borrows that of a standard operator, which stays unused.
"""

from typing import Any

from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.to_onnx.arithmetic import transposed
from torch_mlir_static.frontends.onnx.to_onnx.shapes import shaped
from torch_mlir_static.rewrite import Node, Stage, rule


@rule("FusedMatMul", "onnx", stage=Stage.SHAPE)
def fused_matmul(node: Node[Value], *factors: Value) -> Value:
    """The shape of MatMul"""
    if node.attributes.get("transBatchA") or node.attributes.get("transBatchB"):
        node.decline("it transposes a batch")
    pairs = zip(factors, ("transA", "transB"), strict=False)
    a, *b = (transposed(x) if x and node.attributes.get(name) else x for x, name in pairs)
    return shaped(node, a.op("MatMul", *b).shape)


@rule(
    "RotaryEmbedding SimplifiedLayerNormalization SkipSimplifiedLayerNormalization",
    "onnx",
    stage=Stage.SHAPE,
)
def like_input(node: Node[Value], x: Value, *_: Any) -> list[Value]:
    """The type of the input. A fourth result is the sum before it is normalized"""
    like = Known(x.dtype, x.shape)
    return [result.inferred(like) for result in node.results[::3]]
