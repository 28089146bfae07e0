"""onnxruntime's own operators for attention, of the domain `com.microsoft`, undone."""

import math
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer.sizes import differ
from torch_mlir_static.frontends.onnx.infer.slices import TO_THE_END
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.to_onnx.contrib import allow_only, inputs, plus
from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.tensor import working_float

_HEADS_FIRST = [0, 2, 1, 3]
_OF_GROUPS = """causal do_rotary kv_num_heads local_window_size num_heads qk_norm_epsilon
    rotary_interleaved scale softcap"""


@rule("com.microsoft.Attention", "onnx")
def self_attention(node: Node[Value], *_: Any) -> list[Value]:
    """Attention(x, weights) -> one MatMul for queries, keys and values; then MultiHeadAttention"""
    x, weights, bias, mask, past, extra = inputs(node, 6, 1)
    if node.attributes.get("past_present_share_buffer") or node.attributes.get("do_rotary"):
        node.refuse("a shared buffer for its cache, and its rotary embedding, are not supported")
    mixed, sizes = plus(x.op("MatMul", weights), bias), node.attributes.get("qkv_hidden_sizes")
    options = {"axis": 2} if sizes else {"axis": 2, "num_outputs": 3}
    parts = x.site.emit("Split", [mixed, sizes] if sizes else [mixed], options, 3)
    query, *cache = (_heads(part, node.attributes["num_heads"]) for part in parts)
    if past:
        cache = [past.op("Gather", n).op("Concat", new, axis=2) for n, new in enumerate(cache)]
    y = _attend(node, query, cache[0], cache[1], mask, extra)
    if len(node.results) == 1:
        return [y]
    key, value = (each.op("Unsqueeze", [0]) for each in cache)
    return [y, key.op("Concat", value, axis=0)]


@rule("MultiHeadAttention", "onnx")
def attention(node: Node[Value], *_: Any) -> list[Value]:
    """MultiHeadAttention -> Softmax(query @ key * scale + masks) @ value, and the longer cache"""
    query, key, value, bias, mask, extra, *pasts = inputs(node, 8)
    if not (key and value) or query.rank != 3 or key.rank > 4 or len(node.results) > 3:
        node.refuse("it needs queries, keys and values of their own, and gives no scores")
    parts, heads = [query, key, value], node.attributes["num_heads"]
    if bias:
        sizes = query.size(2).op("Reshape", [1])
        ends = [[0], sizes, sizes.op("Mul", 2), [TO_THE_END]]
        for n, part in enumerate(parts):
            if part.rank == 3:
                parts[n] = part.op("Add", bias.op("Slice", ends[n], ends[n + 1]))
    query, *cache = (_heads(part, heads) if part.rank == 3 else part for part in parts)
    key, value = (
        past.op("Concat", new, axis=2) if past else new
        for past, new in zip(pasts, cache, strict=True)
    )
    return [_attend(node, query, key, value, mask, extra), key, value]


@rule("GroupQueryAttention", "onnx")
def grouped_attention(node: Node[Value], *_: Any) -> list[Value]:
    """GroupQueryAttention -> attention to a cache that each sequence fills to its own length"""
    query, key, value, *pasts, last, total, cos, sin, places = inputs(node, 10, 5, 6)
    allow_only(node, _OF_GROUPS.split())
    get = node.attributes.get
    heads, shared = node.attributes["num_heads"], node.attributes["kv_num_heads"]
    if not get("causal", 1) or len(node.results) > 3:
        node.refuse("it must be causal, and gives no scores")
    if shared < 1 or heads % shared:
        node.reject(f"{shared} heads of keys cannot serve {heads} heads of queries")
    if key and value:
        query, key, value = _heads(query, heads), _heads(key, shared), _heads(value, shared)
    else:
        packed = [_heads(query, heads + 2 * shared), [heads, shared, shared]]
        query, key, value = query.site.emit("Split", packed, {"axis": 1}, 3)

    count, total = query.size(2), total.to("si64").op("Reshape", [])
    lengths = last.to("si64").op("Reshape", [-1, 1]).op("Add", 1)
    # A first prompt starts at 0 in each sequence, and the shorter ones are padded at their ends.
    is_first = total.op("Equal", count)
    starts = is_first.op("Where", 0, lengths.op("Sub", count))
    own = starts.op("Add", _steps(count))
    if places:  # A first prompt reads only the first of them.
        counted = places.op("Reshape", [-1]).op("Gather", 0).op("Add", own)
        places = is_first.op("Where", counted, places)
    if get("do_rotary"):
        if not (cos and sin):
            node.reject("it lacks the tables of its rotary embedding")
        tables = [table.op("Gather", places or own) for table in (cos, sin)]
        query, key = (_rotated(x, tables, get("rotary_interleaved")) for x in (query, key))
    times = _steps(total.op("Max", pasts[0].size(2)) if pasts[0] else total)
    key, value = (_written(*pair, starts, times) for pair in zip(pasts, (key, value), strict=True))

    owners = [head * shared // heads for head in range(heads)]
    scores = _scores(node, query, key.op("Gather", owners, axis=1))
    if cap := get("softcap"):
        scores = scores.op("Div", scores.like(cap)).op("Tanh").op("Mul", scores.like(cap))
    ages = own.op("Unsqueeze", [1, 3]).op("Sub", times)
    is_seen = times.op("Less", lengths.op("Unsqueeze", [2, 3])).op("And", ages.op("Greater", -1))
    if (window := get("local_window_size", -1)) > 0:
        is_seen = is_seen.op("And", ages.op("Less", window))
    scores = is_seen.op("Where", scores, scores.like(float(np.finfo(np.float32).min)))
    return [_mixed(scores, value.op("Gather", owners, axis=1)), key, value]


def _steps(count: Value) -> Value:
    return count.constant(0).op("Range", count, 1)


def _written(past: Value | None, new: Value, starts: Value, times: Value) -> Value:
    """For each of `times`: `past` before a sequence's start, then `new`, then zeros."""
    offsets, count = times.op("Sub", starts), new.size(2)
    places, source = offsets, new
    if past:
        places = offsets.op("Less", 0).op("Where", times, offsets.op("Add", past.size(2)))
        source = past.op("Concat", new, axis=2)
    places = places.op("Clip", 0, source.size(2).op("Sub", 1)).op("Unsqueeze", [2])
    rows = source.op("Transpose", perm=_HEADS_FIRST).op("GatherND", places, batch_dims=1)
    is_written = offsets.op("Less", count).op("Unsqueeze", [2, 3])
    return is_written.op("Where", rows, new.like(0)).op("Transpose", perm=_HEADS_FIRST)


@rule("RotaryEmbedding com.microsoft.RotaryEmbedding", "onnx", stage=Stage.VERSION)
def rotary(node: Node[Value], *_: Any) -> Value:
    """onnxruntime's RotaryEmbedding -> each pair of elements, turned by the angle of its place"""
    if protos.schema_of(node.name, node.result.site.sweep.current_opset):
        node.decline("it is ONNX's own")
    x, places, cos, sin = inputs(node, 4, 1, 2, 3)
    get, half = node.attributes.get, cos.shape[1]
    if get("is_packed_batching") or get("scale", 1) != 1:
        node.refuse("packed batches and a scale are not supported")
    if differ(2 * half, get("rotary_embedding_dim") or 2 * half):
        node.refuse("its tables are not half as wide as its rotary_embedding_dim")
    heads = x
    if x.rank == 3:
        heads = _heads(x, get("num_heads") or x.size(2).op("Div", cos.size(1)).ints[0] // 2)
    if places.rank < 2:
        places = places.op("Reshape", [1, 1]).op("Add", _steps(heads.size(2)))
    y = _rotated(heads, [table.op("Gather", places) for table in (cos, sin)], get("interleaved"))
    return _merged(y) if x.rank == 3 else y


def _rotated(x: Value, tables: list[Value], is_interleaved: int | None) -> Value:
    """The tables are [batch, time, pair]. What lies beyond their pairs stays."""
    cos, sin = (table.op("Unsqueeze", [1]) for table in tables)
    half = cos.size(3).ints[0]
    bounds = [(0, 2 * half, 2), (1, 2 * half, 2)]
    bounds = bounds if is_interleaved else [(0, half, 1), (half, 2 * half, 1)]
    a, b = (x.op("Slice", [start], [end], [3], [step]) for start, end, step in bounds)
    turned = (
        a.op("Mul", cos).op("Sub", b.op("Mul", sin)),
        b.op("Mul", cos).op("Add", a.op("Mul", sin)),
    )
    axis = 4 if is_interleaved else 3
    a, b = (each.op("Unsqueeze", [axis]) for each in turned)
    y = a.op("Concat", b, axis=axis).op("Reshape", [0, 0, 0, 2 * half])
    if x.shape[3] == 2 * half:
        return y
    return y.op("Concat", x.op("Slice", [2 * half], [TO_THE_END], [3]), axis=3)


def _heads(x: Value, count: int) -> Value:
    """[batch, head, time, size]"""
    return x.op("Reshape", [0, 0, count, -1]).op("Transpose", perm=_HEADS_FIRST)


def _merged(x: Value) -> Value:
    return x.op("Transpose", perm=_HEADS_FIRST).op("Reshape", [0, 0, -1])


def _scores(node: Node[Value], query: Value, key: Value) -> Value:
    """In 32 bits at least, where neither a product nor a mask's penalty overflows."""
    size, wide = query.shape[3], working_float(query.dtype)
    if not isinstance(size, int):
        node.refuse("the size of its heads is not known")
    scores = query.to(wide).op("MatMul", key.to(wide).op("Transpose", perm=[0, 1, 3, 2]))
    return scores.op("Mul", scores.like(node.attributes.get("scale") or size**-0.5))


def _mixed(scores: Value, value: Value) -> Value:
    return _merged(scores.op("Softmax", axis=-1).to(value.dtype).op("MatMul", value))


def _attend(
    node: Node[Value],
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    extra: Value | None,
) -> Value:
    scores, times = _scores(node, query, key), _steps(key.size(2))
    scores = plus(scores, extra and extra.to(scores.dtype))
    if mask:
        if mask.rank > 3 or (mask.rank == 1 and differ(mask.shape[0], query.shape[0])):
            node.refuse("its mask must hold lengths, or a flag for each key")
        wide = mask.to("si64").op("Unsqueeze", list(range(1, 5 - mask.rank)))
        counts = times.op("Less", wide) if mask.rank == 1 else wide.op("Greater", 0)
        penalty = scores.like(node.attributes.get("mask_filter_value", -10000.0))
        scores = scores.op("Add", counts.op("Where", scores.like(0), penalty))
    if node.attributes.get("unidirectional"):
        latest = key.size(2).op("Sub", query.size(2)).op("Range", key.size(2), 1)
        is_past = times.op("LessOrEqual", latest.op("Unsqueeze", [1]))
        scores = is_past.op("Where", scores, scores.like(-math.inf))
    return _mixed(scores, value)
