"""Random operators. ONNX fixes their distributions, and leaves the generator to each runtime."""

from typing import Any

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.value import Value, again
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import working_float


@rule("RandomNormal RandomNormalLike RandomUniform RandomUniformLike", "onnx")
def unseeded(node: Node[Value], *operands: Any) -> list[Value]:
    """RandomNormal<seed = s> -> RandomNormal, which each back end seeds in its own way"""
    if "seed" not in node.attributes:
        node.decline("it has no seed")
    return again(node, *operands, seed=None)


@rule("Bernoulli", "onnx")
def coins(node: Node[Value], chances: Value) -> Value:
    """Bernoulli(p) -> RandomUniformLike(p) < p, in f32 where torch-mlir takes f64"""
    inference.infer(node)
    wide = chances.to(working_float(chances.dtype))
    code = node.attributes.get("dtype", protos.code_of(chances.dtype))
    return wide.op("RandomUniformLike").op("Less", wide).op("Cast", to=code)


@rule("Multinomial", "onnx")
def classes(node: Node[Value], scores: Value) -> Value:
    """Multinomial -> how many running sums of the classes' chances a uniform number passes"""
    inference.infer(node)
    chances = scores.to(working_float(scores.dtype)).op("Softmax", axis=1)
    sums = chances.op("CumSum", 1).op("Unsqueeze", [1])
    total = sums.op("ReduceMax", [2])
    shape = [1, node.attributes.get("sample_size", 1), 1]
    draws = total.op("Expand", shape).op("RandomUniformLike").op("Mul", total)
    is_passed = sums.op("LessOrEqual", draws).op("And", sums.op("Less", total))
    counts = is_passed.to("si32").op("ReduceSum", [2], keepdims=0)
    return counts.op("Cast", to=node.attributes.get("dtype", protos.code_of("si32")))
