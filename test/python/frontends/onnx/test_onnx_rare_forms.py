"""Rare forms of standard operators, against onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx_cases import LONG, ONE_IN_CI, Cases, Fixed
from onnx_models import check, floats, model

import torch_mlir_static as tms


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_regions(output_type):
    cases = Cases()
    x, images = cases.normal(2, 3, 10, 12), np.array([1, 0, 1, 0, 1])
    boxes = [[1, 2, 15, 11], [0, 0, 24, 18], [9.5, 4.2, 12, 17], [-70, -9, 90, 99], [5, 5, 5, 5]]
    for mode in ("half_pixel", "output_half_pixel"):
        for ratio in (0, 2):
            options = {"coordinate_transformation_mode": mode, "sampling_ratio": ratio}
            sizes = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
            cases.add("RoiAlign", x, np.float32(boxes), images, **options, **sizes)
        cases.add("RoiAlign", x, np.float32(boxes), images, mode="max", **options, **sizes)
    cases.check(output_type)


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_deformable_convolution(output_type):
    cases = Cases()
    x, w, bias = cases.normal(2, 4, 5, 6), cases.normal(6, 2, 3, 2), cases.normal(6)
    options = {"group": 2, "offset_group": 2, "pads": [1, 0, 1, 2], "strides": [2, 1]}
    offsets, mask = cases.normal(2, 24, 3, 6) * 2, cases.normal(2, 12, 3, 6)
    cases.add("DeformConv", x, w, offsets, bias, mask, dilations=[1, 2], **options)
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_triangles_whose_diagonal_is_an_input(output_type):
    cases = Cases()
    for k in (-(2**40), -2, 0, 1, 5, 2**40):
        cases.add("Trilu", np.float32([[np.nan, 1, 2], [3, -np.inf, 5]]), np.int64(k), upper=k % 2)
    cases.add("Trilu", cases.normal(2, 1, 4, 3) > 0, np.int64(-1))
    cases.add("Trilu", cases.codes(np.int64, 3, 3), np.int64([1]), upper=0)
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_transposed_convolutions_of_the_same_size(output_type):
    cases = Cases()
    x, w = cases.normal(1, 4, 5, 6), cases.normal(4, 3, 3, 4)
    for mode in ("SAME_UPPER", "SAME_LOWER"):
        options = {"auto_pad": mode, "strides": [2, 3], "output_padding": [1, 2]}
        cases.add("ConvTranspose", x, w, **options)
        cases.add("ConvTranspose", x, w, cases.normal(6), group=2, dilations=[2, 1], **options)
        options = {"auto_pad": mode, "strides": [3], "output_padding": [1]}
        cases.add("ConvTranspose", x[..., 0], w[..., 0], **options)
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_cross_entropy_of_extreme_scores(output_type):
    cases = Cases()
    scores, weights = cases.normal(3, 4, 2) * 200, abs(cases.normal(4))
    scores[0, 0] = -np.inf
    labels = np.int64([[1, -100], [2, 0], [3, 3]])
    for reduction in ("none", "sum", "mean"):
        options = {"reduction": reduction, "ignore_index": -100}
        cases.add("SoftmaxCrossEntropyLoss", scores, labels, weights, count=2, **options)
        cases.add("SoftmaxCrossEntropyLoss", scores, np.int32(labels), **options)
    cases.check(output_type)


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_attention_to_nothing_gives_zeros(output_type):
    cases, is_seen = Cases(24), np.array([[True, False, True], [False] * 3])
    query, key, value = cases.normal(1, 4, 2, 8), cases.normal(1, 2, 3, 8), cases.normal(1, 2, 3, 5)
    cases.add("Attention", query, key, value, is_seen)
    cases.add("Attention", query, key, value, np.float32(np.where(is_seen, 0, -np.inf)))
    cases.add("Attention", *(np.float16(x) for x in (query, key, value)), is_seen)
    scores = np.exp(query[0, :, :1] @ key[0].repeat(2, 0).swapaxes(1, 2) / 8**0.5) * is_seen[0]
    first = scores / scores.sum(2, keepdims=True) @ value[0].repeat(2, 0)
    y = np.float32(np.concatenate([first, first * 0], 1)[None])
    cases.check(output_type, expected=[y, y, np.float16(y)])


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_functions_keep_the_digits_of_tiny_and_huge_numbers(output_type):
    cases, sizes = Cases(29), np.float32([1e-30, 1e-7, 1e-4, 0.3, 17, 100, 1e20, np.inf])
    x = np.concatenate([sizes, -sizes, [np.nan]]).astype(float)
    name = cases.name(np.float32(x))
    with np.errstate(all="ignore"):
        soft, unit = np.logaddexp(x, 0), np.where(x > 0, x, np.expm1(x))
        expected = {"Expm1": np.expm1(x), "Log1p": np.log1p(x), "Softplus": soft, "Elu": unit}
        expected |= {"Celu": unit, "Selu": unit * np.where(x > 0, 1.050701, 1.7580993)}
        expected |= {"Mish": x * np.tanh(soft), "Sinh": np.sinh(x), "Asinh": np.arcsinh(x)}
        expected = {kind: np.float32(y) for kind, y in expected.items()}
    for kind in expected:
        cases.add(kind, name)
    found = tms.compile(cases.model(), output_type=output_type)(np.float32(x))
    for ours, (kind, y) in zip(found, expected.items(), strict=True):
        np.testing.assert_allclose(ours, y, rtol=1e-5, atol=1e-37, err_msg=kind)


@pytest.mark.parametrize("output_type", LONG)
def test_random_operators_have_their_distributions(output_type):
    cases, count = Cases(), 20_000
    zeros = cases.name(np.zeros(count, "f"))
    cases.add("RandomNormal", shape=[count], mean=2.0, scale=3.0, seed=1.0)
    for kind in ("RandomNormalLike", "RandomNormalLike"):
        cases.add(kind, zeros)
    cases.add("RandomUniform", shape=[count], low=1.0, high=3.0, seed=2.0)
    cases.add("Bernoulli", np.full(count, 0.3, "f2"), dtype=onnx.TensorProto.BOOL)
    scores = np.float32([[-np.inf, 500, 500 + np.log(3), -np.inf], [0, 0, 0, 0]])
    cases.add("Multinomial", scores, sample_size=count)
    compiled = tms.compile(cases.model(), output_type=output_type)
    normal, one, other, uniform, coins, classes = compiled(*cases.feeds.values())
    shares = [(normal < 2).mean(), (normal < 5).mean(), (one < -2).mean(), (one < other).mean()]
    shares += [(uniform < 1.5).mean(), coins.mean(), *(np.bincount(classes[1]) / count)]
    np.testing.assert_allclose(shares, [0.5, 0.841, 0.023, 0.5, 0.25, 0.3, *[0.25] * 4], atol=0.02)
    assert uniform.min() >= 1 and uniform.max() <= 3
    assert set(classes[0]) == {1, 2} and abs(classes[0].mean() - 1.75) < 0.02


@pytest.mark.parametrize("output_type", LONG)
def test_the_largest_of_each_bin_of_a_region(output_type):
    cases = Cases(21)
    boxes = np.float32([[0, 1, 2, 15, 11], [1, 0, 0, 23, 19], [1, 9.5, 4.2, 12, 17]])
    boxes = np.concatenate(
        [boxes, np.float32([[0, -9, -9, 40, 5], [1, 5, 5, 5, 5], [0, 7, 9, 1, 3]])]
    )
    cases.add(
        "MaxRoiPool", cases.normal(2, 3, 10, 12), boxes, pooled_shape=[3, 2], spatial_scale=0.5
    )
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_a_pad_whose_value_is_an_input(output_type):
    cases = Cases()
    cases.add("Pad", cases.normal(3, 4), Fixed([1, -2, 0, 3]), np.float32(-np.inf))
    cases.add("Pad", cases.codes(np.int64, 3), Fixed([0, 2]), np.int64(2**60 + 1))
    cases.check(output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_grouped_convolutions_in_three_dims(output_type):
    cases = Cases()
    x, w = cases.normal(1, 2, 3, 4, 3), cases.normal(2, 1, 2, 2, 2)
    cases.add("Conv", x, w, pads=[1, 0, 0, 0, 1, 2], group=2)
    cases.add("ConvTranspose", x, w, group=2)
    cases.check(output_type)


def test_aligned_corners_of_one_pixel_are_refused():
    cases = Cases()
    cases.add("AffineGrid", cases.normal(2, 2, 3), Fixed([2, 1, 3, 1]), align_corners=1)
    with pytest.raises(tms.LoweringError, match="align_corners for a size of 1"):
        tms.compile(cases.model())


def test_where_we_follow_onnxruntime_against_the_text():
    """By the text the loop would double three times, and Softmax would span two axes."""
    source = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 13, "local" : 1]>
        g (float[1,2,2] x) => (float[1,2,2] y, float[1,2,2] z) <int64 n = {3}> {
            y = local.f(x)
            z = Loop<body = b (int64 i, bool c, float[1,2,2] a) => (bool d, float[1,2,2] o) {
                d = Constant<value = bool {0}>()
                o = Add(a, a) }>(n, "", x) }
        <domain: "local", opset_import: ["" : 11]> f (a) => (b) { b = Softmax(a) }""")
    y, z = check(source, np.ones((1, 2, 2), "f"))(np.ones((1, 2, 2), "f"))
    assert (y == 0.5).all() and (z == 2).all()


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
    with pytest.raises(tms.InputError, match=f"'w' is damaged: its shape needs {count * 4} bytes"):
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
