"""Result shapes of those operators of onnxruntime's own domain that stock converts.

ONNX has no inference for them, so each borrows that of a standard operator, which stays unused.
"""

from __future__ import annotations

from collections.abc import Callable

import onnx
from torch_mlir import ir

from torch_mlir_static.frontends.onnx.facts import Tensor
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, known


def first_result(node: Node) -> Tensor:
    """Raises `UnknownError` for an operator without a rule."""
    like = node.sweep.fact(known(_SHAPED_LIKE.get(node.kind))(node))
    if not isinstance(like, Tensor):
        raise UnknownError
    return Tensor(node.tensor(0).dtype, like.shape)


def _as_floats(node: Node, kind: str, operands: slice, *attributes: str) -> ir.Value:
    if node.attributes.get("channels_last"):
        raise UnknownError
    floats = [node.emit("Cast", x, to=onnx.TensorProto.FLOAT) for x in node.operands[operands]]
    kept = {name: value for name, value in node.attributes.items() if name in attributes}
    return node.emit(kind, *floats, **kept)


def _fused_matmul(node: Node) -> ir.Value:
    if node.attributes.get("transBatchA") or node.attributes.get("transBatchB"):
        raise UnknownError
    factors = node.operands[:2]
    for index, name in enumerate(("transA", "transB")):
        rank = len(node.shape(index))
        if node.attributes.get(name) and rank > 1:
            order = [*range(rank - 2), rank - 1, rank - 2]
            factors[index] = node.emit("Transpose", factors[index], perm=order)
    return node.emit("MatMul", *factors)


def _input(node: Node) -> ir.Value:
    node.tensor(0)
    return node.operands[0]


_POOLING = ("auto_pad", "ceil_mode", "kernel_shape", "pads", "strides")
_SHAPED_LIKE: dict[str, Callable[[Node], ir.Value]] = {
    "FusedMatMul": _fused_matmul,
    "QLinearAdd": lambda node: _as_floats(node, "Add", slice(0, 4, 3)),
    "QLinearAveragePool": lambda node: _as_floats(node, "AveragePool", slice(1), *_POOLING),
    "QLinearGlobalAveragePool": lambda node: _as_floats(node, "GlobalAveragePool", slice(1)),
    "QLinearLeakyRelu": _input,
    "QLinearMul": lambda node: _as_floats(node, "Mul", slice(0, 4, 3)),
    "QLinearSigmoid": _input,
    "RotaryEmbedding": _input,
    "SimplifiedLayerNormalization": _input,
    "SkipSimplifiedLayerNormalization": _input,
}
