"""The fusions that onnxruntime's optimizers write, of the domain `com.microsoft`, undone."""

from typing import Any

from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.to_onnx.arithmetic import transposed
from torch_mlir_static.frontends.onnx.to_onnx.contrib import inputs, plus
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import working_float

_ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh"), ()),
    **dict.fromkeys(("LeakyRelu", "HardSigmoid"), ("alpha", "beta")),
}


@rule("BiasGelu FastGelu", "onnx")
def biased_gelu(node: Node[Value], *_: Any) -> Value:
    """BiasGelu(x, bias) -> Gelu(x + bias)"""
    approximate = "tanh" if node.name == "FastGelu" else "none"
    return plus(*inputs(node, 2)).op("Gelu", approximate=approximate)


@rule("QuickGelu", "onnx")
def quick_gelu(node: Node[Value], x: Value, *_: Any) -> Value:
    """QuickGelu(x) -> x * Sigmoid(alpha * x)"""
    return x.op("Mul", x.op("Mul", x.like(node.attributes.get("alpha", 1.702))).op("Sigmoid"))


@rule("FusedConv FusedGemm", "onnx")
def with_activation(node: Node[Value], *_: Any) -> Value:
    """FusedConv(x, w, b, z) -> activation(Conv(x, w, b) + z)"""
    x, w, bias, extra = inputs(node, 4, 1)
    own = {k: v for k, v in node.attributes.items() if not k.startswith("activation")}
    y = plus(x.op(node.name.removeprefix("Fused"), w, *filter(None, [bias]), **own), extra)
    name = node.attributes["activation"]
    numbers = [node.attributes.get(f"activation_{key}") for key in ("alpha", "beta")]
    numbers = node.attributes.get("activation_params", [n for n in numbers if n is not None])
    if name == "Clip":
        return y.op("Clip", *map(y.like, numbers))
    if name not in _ACTIVATIONS:
        node.refuse(f"its activation {name!r} is not supported")
    return y.op(name, **dict(zip(_ACTIVATIONS[name], numbers, strict=False)))


@rule("FusedMatMul", "onnx")
def scaled_product(node: Node[Value], *_: Any) -> Value:
    """FusedMatMul(a, b) -> MatMul(a, b) * alpha, with either of them transposed first"""

    def arranged(x: Value, name: str) -> Value:
        if node.attributes.get(f"transBatch{name}"):
            x = x.op("Transpose", perm=[*range(1, x.rank - 1), 0, x.rank - 1])
        return transposed(x) if node.attributes.get(f"trans{name}") else x

    a, b = map(arranged, inputs(node, 2, 1), "AB")
    y, alpha = a.op("MatMul", b), node.attributes.get("alpha", 1.0)
    return y if alpha == 1 else y.op("Mul", y.like(alpha))


@rule("SimplifiedLayerNormalization", "onnx")
def root_mean_square(node: Node[Value], *_: Any) -> list[Value]:
    """SimplifiedLayerNormalization(x, scale) -> x / Sqrt(ReduceMean(x * x) + epsilon) * scale"""
    x, scale = inputs(node, 2, 1)
    wide = x.to(working_float(x.dtype))
    axes = list(range(x.axis(node.attributes.get("axis", -1)), x.rank))
    epsilon = wide.like(node.attributes.get("epsilon", 1e-5))
    inverse = wide.op("Mul", wide).op("ReduceMean", axes).op("Add", epsilon)
    inverse = inverse.op("Sqrt").op("Reciprocal")
    y = wide.op("Mul", inverse).op("Mul", scale.to(wide.dtype))
    return [y.to(scale.dtype), inverse.to("f32")]


def _normalized(node: Node[Value], x: Value, scale: Value, bias: Value | None = None) -> Value:
    epsilon = node.attributes.get("epsilon", 1e-12)
    kind = node.name.removeprefix("Skip").removeprefix("Embed")
    return x.op(kind, *filter(None, [scale, bias]), epsilon=epsilon)


@rule("SkipLayerNormalization SkipSimplifiedLayerNormalization", "onnx")
def skip_and_normalize(node: Node[Value], *_: Any) -> list[Value]:
    """SkipLayerNormalization(x, skip, ..., bias) -> LayerNormalization(x + skip + bias)"""
    x, skip, scale, *shifts, bias = inputs(node, 4 if "Simplified" in node.name else 5, 1, 2)
    if any(True for result in list(node.op.results)[1:3] for _ in result.uses):
        node.refuse("its mean and its deviation are for training")
    total = plus(x, skip, bias)
    return [_normalized(node, total, scale, *shifts), total, total, total]


@rule("EmbedLayerNormalization", "onnx")
def embed_and_normalize(node: Node[Value], *_: Any) -> list[Value]:
    """EmbedLayerNormalization -> LayerNormalization of a sum of Gathers, and the mask's lengths"""
    given = inputs(node, 9, 2, 3, 5, 6)
    ids, segments, by_word, by_place, by_segment, scale, shift, mask, places = given
    places = places or ids.constant(0).op("Range", ids.size(1), 1)
    total = plus(
        by_word.op("Gather", ids),
        by_place.op("Gather", places),
        segments and by_segment and by_segment.op("Gather", segments),
    )
    lengths = (mask or ids.op("Sub", ids)).op("ReduceSum", [1], keepdims=0)
    return [_normalized(node, total, scale, shift), lengths, total]
