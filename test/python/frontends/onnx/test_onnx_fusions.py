"""The operators of onnxruntime's own domain, against onnxruntime."""

import numpy as np
import pytest
from onnx_cases import LONG, ONE_IN_CI, Cases, Fixed
from onnx_models import model

import torch_mlir_static as tms


class Fusions(Cases):
    """Every node is onnxruntime's own. It keeps one of them in ONNX's domain."""

    def model(self):
        whole = super().model()
        for node in whole.graph.node:
            node.domain = "com.microsoft" * (node.op_type != "SimplifiedLayerNormalization")
        whole.opset_import.add(domain="com.microsoft", version=1)
        return whole


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_fusions(output_type):
    cases = Fusions(17)
    x, row, ids = cases.normal(2, 3, 8), Fixed(cases.normal(8)), np.int32([[1, 0, 2], [4, 3, 0]])
    flags = np.int32([[1, 1, 1], [1, 1, 0]])
    cases.add("BiasGelu", x, row)
    cases.add("FastGelu", x, row)
    cases.add("FastGelu", x)
    cases.add("QuickGelu", x, alpha=1.5)
    image, kernel = cases.normal(1, 2, 4, 4), Fixed(cases.normal(3, 2, 3, 3))
    cases.add("FusedConv", image, kernel, activation="Clip", activation_params=[-1.0, 0.5])
    cases.add("FusedConv", image, kernel, activation="LeakyRelu", activation_params=[0.3])
    cases.add("FusedGemm", x[0], x[1], transB=1, activation="LeakyRelu", activation_alpha=0.2)
    normalized, *_, total = cases.node("SkipLayerNormalization", x, x * x, row, row, row, count=4)
    cases.outputs += [normalized, total]
    tables = (Fixed(cases.normal(rows, 8)) for rows in (5, 4, 2))
    cases.add("EmbedLayerNormalization", ids, flags, *tables, row, row, flags, count=2)
    weights, bias = Fixed(cases.normal(8, 24) / 3), Fixed(cases.normal(24))
    for mask in (None, flags, np.int32([3, 1]), np.tril(np.ones((2, 3, 3), np.int32))):
        cases.add("Attention", x, weights, bias, mask, num_heads=2)
    cases.add("Attention", x, weights, bias, num_heads=2, unidirectional=1, scale=0.3)
    cases.add("Attention", x, weights, bias, num_heads=2, qkv_hidden_sizes=[10, 10, 4])
    keys, past = cases.normal(2, 3, 8), cases.normal(2, 2, 2, 4)
    extra = cases.normal(1, 2, 3, 3)
    cases.add("MultiHeadAttention", x, keys, -keys, bias, flags, extra, num_heads=2)
    cached = x, keys, -keys, None, None, None, past, -past
    cases.add("MultiHeadAttention", *cached, num_heads=2, unidirectional=1, count=3)
    cases.check(output_type)


def test_a_fusion_that_lacks_an_input_says_which():
    source = model(
        "(float[1,2,4] x) => (float[1,2,4] y) { y = com.microsoft.SkipLayerNormalization(x, x) }",
        domains='"com.microsoft" : 1',
    )
    with pytest.raises(tms.InputError, match="lacks its input 2"):
        tms.compile(source)


def grouped_attention(cases, count, past, lengths, total, packed=False, places=None, **options):
    """Four heads of queries and two of keys, each of 16 elements."""
    widths = [128] if packed else [64, 32, 32]
    parts = [cases.normal(len(lengths), count, width) for width in widths] + [None] * 2 * packed
    pasts = [None if past is None else cases.normal(len(lengths), 2, past, 16) for _ in range(2)]
    sizes = np.int32(lengths) - 1, Fixed(total, np.int32)
    tables = [Fixed(cases.normal(9, 8)) for _ in range(2 * options.get("do_rotary", 0))]
    options |= {"num_heads": 4, "kv_num_heads": 2, "count": 3}
    cases.add("GroupQueryAttention", *parts, *pasts, *sizes, *tables, places, **options)


def packed_weights(cases, bits, depth, zeros=None):
    blocks = -(-depth // 16)
    given = [cases.codes(np.uint8, 5, blocks, 2 * bits), cases.normal(5, blocks) / 2**bits]
    if zeros == "packed":
        given.append(cases.codes(np.uint8, 5, -(-blocks * bits // 8)))
    if zeros == "floats":
        given += [cases.normal(5, blocks), None, cases.normal(5)]
    operands = [None if each is None else Fixed(each) for each in given]
    options = {"K": depth, "N": 5, "bits": bits, "block_size": 16}
    cases.add("MatMulNBits", cases.normal(2, 3, depth), *operands, **options)


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_the_operators_of_a_decoder(output_type):
    cases = Fusions(21)
    x, row = cases.normal(2, 3, 8), Fixed(cases.normal(8))
    cases.add("SimplifiedLayerNormalization", x, row, epsilon=0.1)
    normalized, *_, total = cases.node("SkipSimplifiedLayerNormalization", x, -x * x, row, count=4)
    cases.outputs += [normalized, total]
    tables = Fixed(cases.normal(9, 2)), Fixed(cases.normal(9, 2))
    cases.add("RotaryEmbedding", x, np.int64([[0, 1, 2], [8, 3, 3]]), *tables)
    grouped_attention(cases, 1, 4, [5, 3], 5, do_rotary=1)
    packed_weights(cases, 4, 40, "packed")
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_their_other_forms(output_type):
    cases = Fusions(23)
    x, row = cases.normal(2, 3, 16), Fixed(cases.normal(16))
    cases.add("SimplifiedLayerNormalization", x, cases.normal(3, 16), axis=1)
    cases.add("SimplifiedLayerNormalization", (x * 300).astype("f2"), row.array.astype("f2"))
    cases.add("SkipSimplifiedLayerNormalization", x, x * x, row, row, epsilon=0.5)
    tables = Fixed(cases.normal(9, 2)), Fixed(cases.normal(9, 2))
    partly = {"num_heads": 2, "rotary_embedding_dim": 4}
    cases.add("RotaryEmbedding", x, np.int64([4]), *tables, interleaved=1, **partly)
    cases.add("RotaryEmbedding", cases.normal(1, 2, 3, 4), np.int64([[5, 0, 1]]), *tables)
    grouped_attention(cases, 3, None, [3], 3)
    grouped_attention(cases, 3, 0, [3, 3], 3, packed=True, do_rotary=1, rotary_interleaved=1)
    grouped_attention(cases, 4, 6, [4, 2], 4, scale=0.4, softcap=1.5)
    grouped_attention(cases, 2, 8, [6], 6, local_window_size=3, do_rotary=1)
    grouped_attention(cases, 3, 0, [3, 3], 3, places=np.int64([[4, 1, 7], [2, 2, 0]]), do_rotary=1)
    grouped_attention(cases, 1, 4, [5, 5], 5, places=np.int64([[7], [2]]), do_rotary=1)
    for bits, depth, zeros in (4, 32, None), (8, 20, "packed"), (2, 48, None), (4, 32, "floats"):
        packed_weights(cases, bits, depth, zeros)
    codes, scales = Fixed(cases.codes(np.int8, 16, 4) // 2), Fixed(abs(cases.normal(4)))
    cases.add("DynamicQuantizeMatMul", x, codes, scales, None, cases.normal(4))
    given = cases.codes(np.uint8, 3, 16), codes, np.float32(0.1), scales, np.uint8(100)
    cases.add("MatMulIntegerToFloat", *given)
    cases.add("FusedMatMul", x, x, transB=1, alpha=0.5)
    cases.add("FusedMatMul", x, cases.normal(3, 2, 5), transBatchA=1, transA=1)
    weights, bias = Fixed(cases.normal(16, 48) / 4), Fixed(cases.normal(48))
    cached = np.int32([[1, 0, 1, 1, 1], [1, 1, 1, 1, 0]]), cases.normal(2, 2, 2, 2, 8)
    cases.add("Attention", x, weights, bias, *cached, num_heads=2, unidirectional=1, count=2)
    cases.check(output_type)


def test_an_attribute_that_is_not_known_is_refused():
    cases = Fusions(21)
    grouped_attention(cases, 1, 4, [5], 5, smooth_softmax=1)
    with pytest.raises(tms.Error, match="'smooth_softmax' is not supported"):
        tms.compile(cases.model())
