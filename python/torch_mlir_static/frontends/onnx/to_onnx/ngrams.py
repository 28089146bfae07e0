"""TfIdfVectorizer of token ids: each window of the input is compared with each n-gram."""

from itertools import pairwise

import numpy as np

from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.facts import Array
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.rewrite import Node, rule


@rule("TfIdfVectorizer", "onnx")
def n_grams(node: Node[Value], x: Value) -> Value:
    """TfIdfVectorizer -> the number of windows that equal each n-gram, weighted"""
    inference.infer(node)
    given = node.attributes
    if "pool_int64s" not in given:
        node.refuse("it reads text")
    if not all(isinstance(size, int) for size in x.shape):
        node.refuse("it needs static shapes")
    pool, columns = np.array(given["pool_int64s"], np.int64), given["ngram_indexes"]
    rows, counts = x.to("si64") if x.rank == 2 else x.to("si64").op("Unsqueeze", [0]), []
    for length, (start, end) in enumerate(pairwise([*given["ngram_counts"], pool.size]), 1):
        if pool[start:end].size % length:
            node.reject(f"its pool does not split into {length}-grams")
        if pool[start:end].size:
            counts.append(_counts(node, rows, pool[start:end].reshape(-1, length)))
    if not counts or sum(count.shape[1] for count in counts) != len(columns):
        node.reject("it needs one index for each n-gram")
    if len(set(columns)) < len(columns):
        node.refuse("two of its n-grams share an index")
    # A column that no n-gram has gets the zero that is appended.
    sources = np.full(max(columns) + 1, len(columns))
    sources[columns] = np.arange(len(columns))
    y = counts[0].op("Concat", *counts[1:], axis=1).op("Pad", [0, 0, 0, 1])
    y = y.op("Gather", sources, axis=1)
    if given["mode"] == "IDF":
        y = y.op("Min", y.like(1))
    if given["mode"] != "TF" and given.get("weights"):
        y = y.op("Mul", np.array(given["weights"], np.float32))
    return y if x.rank == 2 else y.op("Squeeze", [0])


def _counts(node: Node[Value], rows: Value, grams: Array) -> Value:
    """[row, gram]: how often each of `grams`, which are of one length, is found."""
    given, length, size = node.attributes, grams.shape[1], rows.size(1).ints[0]
    total = rows.constant(np.zeros((rows.size(0).ints[0], len(grams)), np.float32))
    if not given["min_gram_length"] <= length <= given["max_gram_length"]:
        return total
    for step in range(1, 2 + min(given["max_skip_count"], size) * (length > 1)):
        if (windows := size - (length - 1) * step) < 1:
            break
        is_found = rows.constant(np.True_)
        for place, tokens in enumerate(grams.T):
            part = rows.op("Slice", [place * step], [place * step + windows], [1])
            is_found = is_found.op("And", part.op("Unsqueeze", [2]).op("Equal", tokens))
        total = total.op("Add", is_found.to("f32").op("ReduceSum", [1], keepdims=0))
    return total
