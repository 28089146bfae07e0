"""The fusions that onnxruntime's optimizers write, of the domain `com.microsoft`, undone."""

import math
from typing import Any

from torch_mlir_static.frontends.onnx.infer.sizes import differ
from torch_mlir_static.frontends.onnx.infer.slices import TO_THE_END
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.rewrite import Node, rule

_ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh"), ()),
    **dict.fromkeys(("LeakyRelu", "HardSigmoid"), ("alpha", "beta")),
}


def _operands(node: Node[Value], count: int, *needed: int) -> list[Any]:
    """`count` operands, with None for those left out. ONNX has no schema to check them by."""
    given = [*node.operands, *[None] * count]
    if any(given[count:]):
        node.refuse(f"only its first {count} inputs are supported")
    for index in needed:
        if given[index] is None:
            node.reject(f"it lacks its input {index}")
    return given[:count]


def _plus(x: Value, *others: Value | None) -> Value:
    for other in filter(None, others):
        x = x.op("Add", other)
    return x


@rule("BiasGelu FastGelu", "onnx")
def biased_gelu(node: Node[Value], *_: Any) -> Value:
    """BiasGelu(x, bias) -> Gelu(x + bias)"""
    approximate = "tanh" if node.name == "FastGelu" else "none"
    return _plus(*_operands(node, 2)).op("Gelu", approximate=approximate)


@rule("QuickGelu", "onnx")
def quick_gelu(node: Node[Value], x: Value, *_: Any) -> Value:
    """QuickGelu(x) -> x * Sigmoid(alpha * x)"""
    return x.op("Mul", x.op("Mul", x.like(node.attributes.get("alpha", 1.702))).op("Sigmoid"))


@rule("FusedConv FusedGemm", "onnx")
def with_activation(node: Node[Value], *_: Any) -> Value:
    """FusedConv(x, w, b, z) -> activation(Conv(x, w, b) + z)"""
    x, w, bias, extra = _operands(node, 4, 1)
    own = {k: v for k, v in node.attributes.items() if not k.startswith("activation")}
    y = _plus(x.op(node.name.removeprefix("Fused"), w, *filter(None, [bias]), **own), extra)
    name = node.attributes["activation"]
    numbers = [node.attributes.get(f"activation_{key}") for key in ("alpha", "beta")]
    numbers = node.attributes.get("activation_params", [n for n in numbers if n is not None])
    if name == "Clip":
        return y.op("Clip", *map(y.like, numbers))
    if name not in _ACTIVATIONS:
        node.refuse(f"its activation {name!r} is not supported")
    return y.op(name, **dict(zip(_ACTIVATIONS[name], numbers, strict=False)))


def _normalized(node: Node[Value], x: Value, scale: Value, bias: Value | None) -> Value:
    epsilon = node.attributes.get("epsilon", 1e-12)
    return x.op("LayerNormalization", *filter(None, [scale, bias]), epsilon=epsilon)


@rule("SkipLayerNormalization", "onnx")
def skip_and_normalize(node: Node[Value], *_: Any) -> list[Value]:
    """SkipLayerNormalization(x, skip, ..., bias) -> LayerNormalization(x + skip + bias)"""
    x, skip, scale, shift, bias = _operands(node, 5, 1, 2)
    if any(True for result in list(node.op.results)[1:3] for _ in result.uses):
        node.refuse("its mean and its deviation are for training")
    total = _plus(x, skip, bias)
    return [_normalized(node, total, scale, shift), total, total, total]


@rule("EmbedLayerNormalization", "onnx")
def embed_and_normalize(node: Node[Value], *_: Any) -> list[Value]:
    """EmbedLayerNormalization -> LayerNormalization of a sum of Gathers, and the mask's lengths"""
    given = _operands(node, 9, 2, 3, 5, 6)
    ids, segments, by_word, by_place, by_segment, scale, shift, mask, places = given
    places = places or ids.constant(0).op("Range", ids.size(1), 1)
    total = _plus(
        by_word.op("Gather", ids),
        by_place.op("Gather", places),
        segments and by_segment and by_segment.op("Gather", segments),
    )
    lengths = (mask or ids.op("Sub", ids)).op("ReduceSum", [1], keepdims=0)
    return [_normalized(node, total, scale, shift), lengths, total]


@rule("com.microsoft.Attention", "onnx")
def self_attention(node: Node[Value], *_: Any) -> Value:
    """Attention(x, weights) -> one MatMul for queries, keys and values; then MultiHeadAttention"""
    x, weights, bias, mask, past, extra = _operands(node, 6, 1)
    if past or len(node.results) > 1 or node.attributes.get("do_rotary"):
        node.refuse("its cache and its rotary embedding are not supported")
    mixed, sizes = _plus(x.op("MatMul", weights), bias), node.attributes.get("qkv_hidden_sizes")
    options = {"axis": 2} if sizes else {"axis": 2, "num_outputs": 3}
    parts = x.site.emit("Split", [mixed, sizes] if sizes else [mixed], options, 3)
    query, key, value = (_heads(node, part) for part in parts)
    return _attend(node, query, key, value, mask, extra)


@rule("MultiHeadAttention", "onnx")
def attention(node: Node[Value], *_: Any) -> list[Value]:
    """MultiHeadAttention -> Softmax(query @ key * scale + masks) @ value, and the longer cache"""
    query, key, value, bias, mask, extra, *pasts = _operands(node, 8)
    if not (key and value) or query.rank != 3 or key.rank > 4 or len(node.results) > 3:
        node.refuse("it needs queries, keys and values of their own, and gives no scores")
    parts = [query, key, value]
    if bias:
        sizes = query.size(2).op("Reshape", [1])
        ends = [[0], sizes, sizes.op("Mul", 2), [TO_THE_END]]
        for n, part in enumerate(parts):
            if part.rank == 3:
                parts[n] = part.op("Add", bias.op("Slice", ends[n], ends[n + 1]))
    query, *cache = (_heads(node, part) if part.rank == 3 else part for part in parts)
    key, value = (
        past.op("Concat", new, axis=2) if past else new
        for past, new in zip(pasts, cache, strict=True)
    )
    return [_attend(node, query, key, value, mask, extra), key, value]


def _heads(node: Node[Value], x: Value) -> Value:
    """[batch, head, time, size]"""
    return x.op("Reshape", [0, 0, node.attributes["num_heads"], -1]).op(
        "Transpose", perm=[0, 2, 1, 3]
    )


def _attend(
    node: Node[Value],
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    extra: Value | None,
) -> Value:
    size, times = query.shape[3], query.constant(0).op("Range", key.size(2), 1)
    if not isinstance(size, int):
        node.refuse("the size of its heads is not known")
    scores = query.op("MatMul", key.op("Transpose", perm=[0, 1, 3, 2]))
    scores = _plus(scores.op("Mul", query.like(node.attributes.get("scale") or size**-0.5)), extra)
    if mask:
        if mask.rank > 3 or (mask.rank == 1 and differ(mask.shape[0], query.shape[0])):
            node.refuse("its mask must hold lengths, or a flag for each key")
        wide = mask.to("si64").op("Unsqueeze", list(range(1, 5 - mask.rank)))
        counts = times.op("Less", wide) if mask.rank == 1 else wide.op("Greater", 0)
        penalty = query.like(node.attributes.get("mask_filter_value", -10000.0))
        scores = scores.op("Add", counts.op("Where", query.like(0), penalty))
    if node.attributes.get("unidirectional"):
        latest = key.size(2).op("Sub", query.size(2)).op("Range", key.size(2), 1)
        is_past = times.op("LessOrEqual", latest.op("Unsqueeze", [1]))
        scores = is_past.op("Where", scores, query.like(-math.inf))
    mixed = scores.op("Softmax", axis=-1).op("MatMul", value)
    return mixed.op("Transpose", perm=[0, 2, 1, 3]).op("Reshape", [0, 0, -1])
