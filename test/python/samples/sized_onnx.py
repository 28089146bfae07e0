"""ONNX nodes over tensors with two axes of length `n`, which between them meet every rule.

A case is a Python expression in which a call makes a node. A list or a number is an initializer.
"""

from functools import partial

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

INPUTS = {
    **dict.fromkeys("fg", ("float", "n", "n")),
    **{"i": ("int64", "n", "n"), "i32": ("int32", "n", "n"), "p": ("bool", "n", "n")},
    **{"h": ("float16", "n", "n"), "u8": ("uint8", "n", "n"), "u32": ("uint32", "n", "n")},
    **{"v": ("float", "n"), "rows": ("int64", "n"), "pairs": ("int64", "n", 2)},
    **{"x3": ("float", 1, "n", "n"), "x4": ("float", 1, 4, "n", "n")},
    **{"codes": ("uint8", 1, 4, "n", "n"), "grid": ("float", 1, "n", "n", 2)},
    **{"boxes": ("float", 1, "n", 4), "one": ("int64",), "flag": ("bool",)},
}
_DOMAINS = {"ms": "com.microsoft", "preview": "ai.onnx.preview"}
_BODIES = {
    "BRANCH": "() => (float[?, ?] out) { out = Neg(f) }",
    "EACH": "(float[?, ?] a) => (float[?, ?] b) { b = Neg(a) }",
    "STEP": "(float[?, ?] a, float[?, ?] b) => (float[?, ?] c) { c = Add(a, b) }",
    "TRIP": "(int64 k, bool go, float[?, ?] a) => (bool on, float[?, ?] b)"
    " { on = Identity(go) b = Neg(a) }",
}
_NAMES = {
    "S": np.float32(0.1),
    "Z": np.uint8(3),
    "W": lambda *shape, dtype=np.float32: np.ones(shape, dtype),
    "np": np,
    "HEADS": {"num_heads": 2, "kv_num_heads": 2},
    "PACKED": lambda n: {"K": n, "N": n, "bits": 8, "block_size": 16},
    "GRAMS": {
        **{"mode": "TF", "min_gram_length": 2, "max_gram_length": 2, "max_skip_count": 1},
        **{"ngram_counts": [0, 0], "ngram_indexes": [0, 1], "pool_int64s": [1, 2, 3, 4]},
    },
    **{name: parser.parse_graph(f"body {text}") for name, text in _BODIES.items()},
}

FIXED = {
    ("masks", 17): """
        MatMul(v, Mul(Tile(Unsqueeze(Sin(Cast(Range(0, n, 1), to=1)), [0]), [n, 1]), f))
        MatMul(v, Trilu(ConstantOfShape(Shape(f), value=W(1)), upper=0))
        Where(Less(Unsqueeze(Range(0, n, 1), [1]), Range(0, n, 1)), f, g); Trilu(f, one)
        Add(Expand(Range(0, n, 1), [n, n]), i); Add(Reshape(Range(0, n * n, 1), [n, n]), i)
        Add(EyeLike(f), f)
    """,
    ("arithmetic", 24): """
        CumSum(h, 1); CumSum(i32, 0, reverse=1); Gemm(f, g, v, alpha=2.0); MatMul(v, x4)
        Sum(f, g, v); Mean(f, g); ReduceMean(i, [1]); ReduceLogSumExp(f)
        ArgMax(f, select_last_index=1); Pow(i, f); LRN(x4, size=2); TopK(u8, [3], count=2); Sign(f)
        Cast(f, to=5); Cast(f, to=1); CastLike(i, f); BitShift(u8, u8, direction="LEFT")
        Max(u32, u32); Shrink(i32); Det(Reshape(f, [-1, 2, 2])); Div(i, i)
        Einsum(f, g, equation="ij,kj"); LpNormalization(f); {LogSoftmax|Hardmax|Identity|Dropout}(f)
        ReduceMax(f, [0]); ReduceProd(f, [0]); Add(f, Constant(value=W(1))); Sinh(f); Atan(f)
        BatchNormalization(x4, W(4), W(4), W(4), W(4), training_mode=1, count=3); Mish(f)
        Attention(x4, x4, x4, is_causal=1)
        AffineGrid(Reshape(Slice(v, [0], [12]), [2, 2, 3]), [2, 1, n, n]); DFT(Unsqueeze(f, [2]))
        STFT(Reshape(f, [1, -1]), 16, W(64)); STFT(Reshape(f, [1, -1, 1]), 2, W(64))
        If(flag, then_branch=BRANCH, else_branch=BRANCH); Loop(2, None, f, body=TRIP)
        Scan(f, Reshape(x4, [4, n, n]), body=STEP, num_scan_inputs=1)
        GRU(Slice(Reshape(f, [n, n, 1]), [0], [2]), W(1, 3, 1), W(1, 3, 1), hidden_size=1)
    """,
    ("layout", 24): """
        Flatten(x4); Squeeze(x4); Concat(f, g, axis=0); Slice(f, [-1], [-n], [1], [-2])
        Transpose(x4); Tile(f, [2, 2]); Pad(f, [1, 2, 3, 4], mode="{constant|reflect|wrap}")
        Gather(f, rows, axis=1); Split(f, num_outputs=2, count=2)
        Compress(f, np.arange(n) % 3 == 0, axis=1); OneHot(rows, n, W(2)); GatherND(f, pairs)
        GatherElements(f, i); ScatterND(f, pairs, v)
        ScatterElements(f, Slice(i, [0], [1]), Slice(g, [0], [1])); ReverseSequence(f, rows)
        ScatterND(f, Transpose(NonZero(p)), Expand(W(1), Slice(Shape(NonZero(p)), [1], [2])))
        TensorScatter(x4, Slice(x4, [0], [2], [2]), Unsqueeze(one, [0]))
        SpaceToDepth(x4, blocksize=2); DepthToSpace(x4, blocksize=2, mode="CRD")
        SequenceAt(SequenceErase(SequenceInsert(SequenceConstruct(f, g), f)), 1)
        ConcatFromSequence(SequenceMap(SplitToSequence(f, n // 2), body=EACH), axis=0)
        Add(i, SequenceLength(SequenceConstruct(f))); OptionalGetElement(Optional(f))
    """,
    ("windows", 22): """
        Resize(x4, None, W(4) * np.float32([1, 1, 1.7, 1.7]), mode="{nearest|linear|cubic}")
        GridSample(x4, grid); GlobalAveragePool(x4); Conv(x4, W(2, 4, 2, 2), auto_pad="SAME_UPPER")
        ConvTranspose(x4, W(4, 1, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER")
        {AveragePool|LpPool|MaxPool}(x4, kernel_shape=[2, 2], dilations=[2, 2])
        MaxPool(codes, kernel_shape=[2, 2]); MaxPool(x4, kernel_shape=[3, 3], count=2)
        Col2Im(Reshape(x4, [1, 4, -1]), [n + 1, n + 1], [2, 2])
        MaxUnpool(Unsqueeze(v, [0, 1]), Unsqueeze(rows, [0, 1]), kernel_shape=[n], strides=[n])
        Col2Im(x3, [2 * n - 1], [n]); LpPool(Tile(x3, [1, 1, 4]), kernel_shape=[n])
        DeformConv(x4, W(1, 4, 1, 1), Slice(x4, [0], [2], [1]))
        RoiAlign(x4, Squeeze(boxes), rows, sampling_ratio=2)
    """,
    ("quantized", 21): """
        QuantizeLinear(f, S, Z); DequantizeLinear(u8, S, Z); QuantizeLinear(f, S, np.int16(3))
        DequantizeLinear(u8, Slice(f, [0], [n // 8]), block_size=8, axis=0); MatMulInteger(u8, u8)
        DynamicQuantizeLinear(f, count=3); ConvInteger(codes, W(1, 4, 2, 2, dtype="u1"))
        QLinearMatMul(u8, S, Z, u8, S, Z, S, Z)
        QLinearConv(codes, S, Z, W(1, 4, 2, 2, dtype="u1"), S, Z, S, Z)
    """,
    ("fused", 17): """
        ms.QLinearAdd(u8, S, Z, u8, S, Z, S, Z); ms.QLinearSigmoid(u8, S, Z, S, Z)
        ms.QLinearConcat(S, Z, u8, S, Z, u8, S, Z, axis=0)
        ms.QLinearWhere(p, u8, S, Z, u8, S, Z, S, Z); ms.QGemm(u8, S, Z, u8, S, Z, None, S, Z)
        ms.FusedMatMul(f, g, transA=1); ms.BiasGelu(f, v); ms.QuickGelu(f)
        ms.FusedGemm(f, g, activation="Relu"); ms.SkipLayerNormalization(x3, x3, v, v)
        ms.EmbedLayerNormalization(Slice(i32, [0], [1]), None, f, g, None, v, v, count=2)
        ms.Attention(x3, Concat(f, f, f, axis=1), Tile(v, [3]), num_heads=2, unidirectional=1)
        ms.MultiHeadAttention(x3, x3, x3, num_heads=2); SimplifiedLayerNormalization(x3, v)
    """,
    ("decoder", 21): """
        ms.GroupQueryAttention(x3, x3, x3, None, None, np.int32([n - 1]), np.int32(n), **HEADS)
        ms.RotaryEmbedding(x3, Unsqueeze(rows, [0]), *[Slice(f, [0], [n // 2], [1])] * 2)
        ms.MatMulNBits(f, Reshape(u8, [n, -1, 16]), Slice(f, [0], [n // 16], [1]), **PACKED(n))
        ms.DynamicQuantizeMatMul(f, u8, S); ms.MatMulIntegerToFloat(u8, u8, S, S); Celu(f)
        RandomNormalLike(f, seed=1.0); Bernoulli(f); Multinomial(f, sample_size=n)
        MaxRoiPool(x4, Slice(f, [0], [5], [1]), pooled_shape=[2, 2])
        Pad(f, [1, 1, 1, 1], ReduceMax(v, keepdims=0))
    """,
    ("types", 29): """
        Cast(u32, to=1); Div(u32, u32); Abs(u32); BitShift(u32, u32, direction="RIGHT"); Pow(f, u32)
        BitCast(i32, to=12); DequantizeLinear(Cast(i, to=4), S); Gemm(pairs, pairs, transB=1)
        Expm1(f); LogCumSumExp(f); QuantizeLinear(f, S, Cast(S, to=17))
        SpaceToDepth(x4, blocksize=2, mode="CRD")
        QLinearMatMul(*[Cast(f, to=17), S, Cast(S, to=17)] * 2, S, Cast(S, to=17))
        MaxUnpool(x3, Unsqueeze(i, [0]), [1, n, 2 * n], kernel_shape=[2], strides=[2])
        TfIdfVectorizer(i, **GRAMS); preview.FlexAttention(x4, x4, x4)
    """,
    ("bits", 26): """
        BitCast(f, to=6)
    """,
    ("batched", 8): """
        Scan(None, x3, Reshape(x4, [1, 4, n, n]), body=STEP, num_scan_inputs=1)
    """,
    ("old", 9): """
        Clip(f, min=0.0); Softmax(x4); Upsample(x4, np.float32([1, 1, 2, 2])); Scatter(v, rows, v)
    """,
    ("older", 18): """
        DFT(Unsqueeze(Reshape(f, [-1, 8]), [2]), axis=1); GridSample(x4, grid, mode="bilinear")
        GroupNormalization(x4, W(2), W(2), num_groups=2)
        Resize(x4, W(0), W(0), [1, 4, 2 * n, n])
    """,
    ("regions", 10): """
        RoiAlign(x4, Squeeze(boxes), rows, sampling_ratio=2)
    """,
}
"""By a name and an opset. `ms` and `preview` stand for the domains of `_DOMAINS`."""

PADDED = {
    ("varying", 18): """
        Resize(x4, None, np.float32([1, 1, 2, 2]), mode="linear"); LayerNormalization(f, v)
        OneHot(rows, Gather(Shape(f), 0), W(2)); GlobalAveragePool(x4)
        Conv(x4, W(2, 4, 2, 2), auto_pad="SAME_UPPER", strides=[2, 2])
        Range(np.float32(0), Cast(Gather(Shape(f), 0), to=1), np.float32(1)); Unique(rows)
        NonMaxSuppression(boxes, Unsqueeze(v, [0, 1]), [4], W(1) / 2); ReduceProd(f, [1])
        Tile(f, [2, 1]); TopK(v, Shape(v), count=2); ArgMax(f, select_last_index=1)
    """,
}


class _Domain:
    def __init__(self, graph, name):
        self._graph, self._name = graph, name

    def __getattr__(self, kind):
        return partial(self._graph[kind], domain=self._name)


class _Graph(dict):
    """The names of a case. Any that it lacks is an operator."""

    def __init__(self, n):
        super().__init__(_NAMES, n=n, **{name: name for name in INPUTS})
        self |= {name: _Domain(self, domain) for name, domain in _DOMAINS.items()}
        self.nodes, self.initializers = [], []

    def __missing__(self, kind):
        return lambda *operands, **options: self._node(kind, operands, **options)

    def _node(self, kind, operands, count=1, **options):
        """Gives the second result of a MaxPool, and the first of any other."""
        names = [f"{kind}{len(self.nodes)}_{place}" for place in range(count)]
        for name, value in options.items():
            if isinstance(value, np.ndarray):
                options[name] = numpy_helper.from_array(value)
        self.nodes.append(helper.make_node(kind, list(map(self._name, operands)), names, **options))
        return names[-1 if kind == "MaxPool" else 0]

    def _name(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        name = f"constant{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(operand), name))
        return name


def model(texts, opset, n):
    """The dims of its inputs are named `n`, and have to be pinned to the `n` given here."""
    graph = _Graph(n)
    outputs = [onnx.ValueInfoProto(name=eval(text, {}, graph)) for text in texts]
    used = {name for node in graph.nodes for name in node.input}
    inputs = [
        helper.make_tensor_value_info(name, getattr(onnx.TensorProto, dtype.upper()), shape)
        for name, (dtype, *shape) in INPUTS.items()
        if name in used
    ]
    main = helper.make_graph(graph.nodes, "sized", inputs, outputs, graph.initializers)
    opsets = [
        helper.make_opsetid("", opset),
        *(helper.make_opsetid(d, 1) for d in _DOMAINS.values()),
    ]
    return helper.make_model(main, opset_imports=opsets)
