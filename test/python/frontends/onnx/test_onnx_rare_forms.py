"""onnxruntime's own fusions, and rare forms of standard operators, against onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx_cases import Cases, Fixed
from onnx_models import check, floats, model

import torch_mlir_static as tms


class Fusions(Cases):
    """Every node is of onnxruntime's domain."""

    def model(self):
        whole = super().model()
        for node in whole.graph.node:
            node.domain = "com.microsoft"
        whole.opset_import.add(domain="com.microsoft", version=1)
        return whole


def test_fusions():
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
    cases.check("tosa")


def test_a_fusion_that_lacks_an_input_says_which():
    source = model(
        "(float[1,2,4] x) => (float[1,2,4] y) { y = com.microsoft.SkipLayerNormalization(x, x) }",
        domains='"com.microsoft" : 1',
    )
    with pytest.raises(tms.InputError, match="lacks its input 2"):
        tms.compile(source)


def test_regions():
    cases = Cases()
    x, images = cases.normal(2, 3, 10, 12), np.array([1, 0, 1, 0, 1])
    boxes = [[1, 2, 15, 11], [0, 0, 24, 18], [9.5, 4.2, 12, 17], [-70, -9, 90, 99], [5, 5, 5, 5]]
    for mode in ("half_pixel", "output_half_pixel"):
        for ratio in (0, 2):
            options = {"coordinate_transformation_mode": mode, "sampling_ratio": ratio}
            sizes = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
            cases.add("RoiAlign", x, np.float32(boxes), images, **options, **sizes)
    cases.check("tosa")


def test_deformable_convolution():
    cases = Cases()
    x, w, bias = cases.normal(2, 4, 5, 6), cases.normal(6, 2, 3, 2), cases.normal(6)
    options = {"group": 2, "offset_group": 2, "pads": [1, 0, 1, 2], "strides": [2, 1]}
    offsets, mask = cases.normal(2, 24, 3, 6) * 2, cases.normal(2, 12, 3, 6)
    cases.add("DeformConv", x, w, offsets, bias, mask, dilations=[1, 2], **options)
    cases.check("tosa")


def test_classical_machine_learning_is_refused_as_such():
    source = model(
        "(float[2,3] x) => (float[?,?] y) { y = ai.onnx.ml.Normalizer(x) }",
        domains='"ai.onnx.ml" : 3',
    )
    with pytest.raises(tms.LoweringError, match=r"ai\.onnx\.ml\.Normalizer at node 'y'"):
        tms.compile(source)


def test_a_small_loss_keeps_its_digits():
    source = model("""(float[1,3] x, int64[1] label) => (float loss) {
        loss = SoftmaxCrossEntropyLoss(x, label) }""")
    (loss,) = tms.compile(source, output_type="tosa")(np.float32([[0, -18, -18]]), np.array([0]))
    np.testing.assert_allclose(loss, np.log1p(2 * np.exp(-18.0)), rtol=1e-5)


def test_the_extreme_of_infinities_is_infinite():
    source = model("""(float[3,2] x) => (float[3] high, float[3] low) {
        high = ReduceMax<axes = [1], keepdims = 0>(x)
        low = ReduceMin<axes = [1], keepdims = 0>(x) }""")
    x = np.float32([[-np.inf, -np.inf], [np.inf, np.inf], [-np.inf, 1]])
    high, low = tms.compile(source, output_type="tosa")(x)
    np.testing.assert_array_equal([high, low], [x.max(1), x.min(1)])


def test_rare_forms_of_opset_7():
    source = model(
        """(float[2,3,4] x, float[3,4] p, float[4] v, float[1] q) =>
        (float[2,3,4] by_element, float[4] vector) {
        a = Abs(p) b = Abs(q)
        by_element = BatchNormalization<spatial = 0>(x, p, p, p, a)
        vector = BatchNormalization(v, q, q, q, b) }""",
        7,
    )
    check(source, floats(2, 3, 4), floats(3, 4), floats(4), floats(1))


def test_the_mask_of_an_old_dropout_has_the_type_of_its_input():
    source = model("(float[4] x) => (float[4] z) { y, m = Dropout(x) z = Mul(m, y) }", 7)
    np.testing.assert_array_equal(tms.compile(source)(floats(4))[0], floats(4))


def test_batch_normalization_with_statistics_as_outputs_uses_the_batch():
    source = model(
        """(float[5,3,2] x, float[3] p) => (float[5,3,2] y, float[3] a, float[3] b) {
        y, a, b, c, d = BatchNormalization(x, p, p, p, p) }""",
        9,
    )
    check(source, floats(5, 3, 2), floats(3))


def test_a_function_may_be_called_without_an_optional_input():
    source = model(
        """(float[1,1,3,3] x, float[1,1,2,2] w) => (float[1,1,2,2] y) { y = local.f(x, w) }
        <domain: "local", opset_import: ["" : 17]> f (a, w, b) => (c) { c = Conv(a, w, b) }""",
        domains='"local" : 1',
    )
    check(source, floats(1, 1, 3, 3), floats(1, 1, 2, 2))


def test_a_transposed_convolution_of_the_same_size_includes_its_output_padding():
    source = model("""(float[1,2,5,6] x, float[2,3,3,3] w) => (float[1,3,10,12] y) {
        y = ConvTranspose<strides = [2,2], auto_pad = "SAME_UPPER", output_padding = [1,1]>(x, w)
    }""")
    compiled = check(source, floats(1, 2, 5, 6), floats(2, 3, 3, 3))
    assert compiled.outputs[0].shape == (1, 3, 10, 12)


@pytest.mark.parametrize("count", [3, 5000])
def test_a_weight_with_too_many_bytes_is_refused(count):
    source = model(f"(float[{count}] x) => (float[{count}] y) {{ y = Add(x, w) }}")
    doubles = np.ones(count).tobytes()
    source.graph.initializer.add(
        name="w", data_type=onnx.TensorProto.FLOAT, dims=[count], raw_data=doubles
    )
    with pytest.raises(tms.InputError, match="'w' is damaged"):
        tms.compile(source)


@pytest.mark.parametrize("output_type", ["linalg-on-tensors", "tosa", "stablehlo"])
def test_a_causal_mask_is_not_written_out(output_type, tmp_path):
    source = model("""(float[1, t] x) => (float[1, t] y) {
        side = Shape<start = 1>(x)
        square = Concat<axis = 0>(side, side)
        ones = ConstantOfShape<value = float[1] {1}>(square)
        causal = Trilu<upper = 0>(ones)
        y = MatMul(x, causal) }""")
    tms.compile(source, dims={"t": 4096}, output_type=output_type).save(tmp_path / "mask.mlirbc")
    assert (tmp_path / "mask.mlirbc").stat().st_size < 4096 * 32


BLOCKS = """<ir_version: 10, opset_import: ["" : 21]>
g (float[n, 4] x, float[m, k] s) => (float[n, 4] y) {{
    codes = QuantizeLinear<axis = {0}, block_size = 2, output_dtype = 3>(x, s)
    y = DequantizeLinear<axis = {0}, block_size = 2>(codes, s)
}}"""


def test_blocks_of_codes_beside_a_size_that_varies():
    model = onnx.parser.parse_model(BLOCKS.format(1))
    compiled = tms.compile(model, input_shapes={"s": ("n", 2)}, max_dims={"n": 5})
    x, scales = np.float32([[1.1, -3, 2.3, 99]] * 2), np.float32([[0.5, 0.25], [0.125, 2]])
    assert compiled(x, scales)[0].tolist() == [[1, -3, 2.25, 31.75], [1.125, -3, 2, 100]]


def test_blocks_of_codes_along_a_size_that_varies_are_refused():
    with pytest.raises(tms.LoweringError, match="its blocks lie along a size that varies"):
        tms.compile(onnx.parser.parse_model(BLOCKS.format(0)), dims={"k": 4}, static=False)
