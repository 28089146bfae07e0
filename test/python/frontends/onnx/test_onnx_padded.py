"""ONNX graphs whose sizes vary up to a bound, against onnxruntime at several sizes."""

import numpy as np
import onnxruntime
import pytest
from onnx_cases import BACK_ENDS
from onnx_models import floats, model

import torch_mlir_static as tms

EACH_BACK_END = pytest.mark.parametrize(
    "output_type",
    [name if name == "tosa" else pytest.param(name, marks=pytest.mark.long) for name in BACK_ENDS],
)

CONSTANTS = """int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] second = {1},
    int64[1] two = {2}, int64[1] last = {-1}, int64[1] back = {-3}, int64[1] begin = {-9999},
    int64[1] fold = {-2}, int64[2] picks = {0, -1}, int64 four = {4}, float nought = {0},
    float unit = {1}, float[2] levels = {-1, 2}, int64[4] ends = {0, 0, 0, 0},
    float[2,2,3,2] kernel = {1,2,3,4,5,6,7,8,9,1,2,3,-4,5,6,-7,8,9,1,2,-3,4,5,6},
    float[4] twice = {1, 1, 2, 2}, float[4] odd = {1, 1, 1.5, 2.25}, int64[2] head = {1, 2},
    int64[2] fixed = {4, 3}"""

SIZES = """s = Shape(x) n = Gather(s, zero) nv = Unsqueeze(n, first) steps = Range(zero, n, one)
    mask = Greater(x, nought) column = Gather<axis = 1>(x, zero) rows = Greater(column, nought)
    places = NonZero(mask) tuples = Transpose(places) codes = Cast<to = 7>(x)"""

# Each takes `x: [n, 4]`, and gives `y`.
ON_ROWS = {
    "skewed": """square = Einsum<equation = "ik,jk">(x, x) less = Sub(nv, second)
        pads = Concat<axis = 0>(first, first, first, less) wide = Pad(square, pads)
        side = Add(nv, less) area = Mul(nv, side) flat = Reshape(wide, area)
        turned = Concat<axis = 0>(side, nv) y = Reshape(flat, turned)""",
    "pad_or_crop": """by = Sub(nv, two) p = Concat<axis = 0>(by, first, second, first)
        y = Pad(x, p)""",
    "float_range": "f = Cast<to = 1>(n) r = Range(nought, f, unit) y = Mul(r, column)",
    "half_by_floats": """f = Cast<to = 1>(nv) d = Cast<to = 1>(two) h = Div(f, d) c = Ceil(h)
        k = Cast<to = 7>(c) y = Slice(x, first, k)""",
    "backwards": "y = Slice(x, back, begin, first, fold)",
    "back_from_a_size": "s2 = Sub(nv, two) y = Slice(x, s2, begin, first, last)",
    "tile": "t = Concat<axis = 0>(two, nv) y = Tile(x, t)",
    "split": """a = Div(nv, two) b = Sub(nv, a) l = Concat<axis = 0>(a, b) p, q = Split(x, l)
        y = Concat<axis = 0>(q, p)""",
    "gather_constant": "y = Gather(x, picks)",
    "gather_negative": "i = Sub(steps, n) y = Gather(x, i)",
    "gather_last": "i = Sub(n, one) y = Gather(x, i)",
    "gather_elements": "i = Mod(codes, n) j = Sub(i, n) y = GatherElements(x, j)",
    "gather_batched": """c = Gather<axis = 1>(codes, first) i = Mod(c, four)
        y = GatherND<batch_dims = 1>(x, i)""",
    "scatter_add": 'i = Mod(codes, n) y = ScatterElements<reduction = "add">(x, i, x)',
    "cumulative": "y = CumSum<exclusive = 1, reverse = 1>(x, zero)",
    "one_hot": "i = Mod(codes, n) y = OneHot<axis = 1>(i, n, levels)",
    "last_extremes": """r = Round(x) a = ArgMax<select_last_index = 1>(r)
        b = ArgMin<select_last_index = 1, keepdims = 0>(r) y = Add(a, b)""",
    "product": "a = ReduceProd<keepdims = 0>(x, first) b = ReduceProd(x) y = Add(a, b)",
    "layer_norm": "y = LayerNormalization<axis = 0>(x, x, x)",
    "hardmax": "y = Hardmax<axis = 0>(x)",
    "triangle": "k = Sub(one, n) y = Trilu<upper = 0>(x, k)",
    "eye": "y = EyeLike<k = 1>(x)",
    "reverse": """l = Expand(n, fixed) m = Gather<axis = 1>(l, zero)
        y = ReverseSequence<batch_axis = 1, time_axis = 0>(x, m)""",
    "softmax": "y = Softmax<axis = 0>(x)",
    "top": "k = Min(nv, two) v, i = TopK<axis = 0>(x, k) f = Cast<to = 1>(i) y = Add(v, f)",
}
BY_DATA = {
    "nonzero": "y = Identity(places)",
    "update_by_mask": "v = GatherND(x, tuples) w = Exp(v) y = ScatterND(x, tuples, w)",
    "compress": "y = Compress<axis = 0>(x, rows)",
    "compress_flat": "m = Reshape(mask, last) y = Compress(x, m)",
    "unique": "u, i, j, c = Unique(codes) y = Concat<axis = 0>(u, i, j, c)",
    "unique_in_order": "u, i, j, c = Unique<sorted = 0>(codes) y = Concat<axis = 0>(u, i, j, c)",
    "unique_rows": """b = Cast<to = 7>(mask) p = Slice(b, first, two, second)
        u, i, j = Unique<axis = 0>(p) f = Reshape(u, last) y = Concat<axis = 0>(f, i, j)""",
    "range_to_a_count": """b = Cast<to = 7>(mask) c = ReduceSum<keepdims = 0>(b)
        y = Range(zero, c, one)""",
}
# Each takes `x: [1, 2, h, w]`.
ON_IMAGES = {
    "conv_same": 'y = Conv<auto_pad = "SAME_UPPER", strides = [2, 1]>(x, kernel)',
    "conv_uneven": "y = Conv<pads = [2, 0, 1, 1]>(x, kernel)",
    "transposed": "y = ConvTranspose<strides = [2, 3], pads = [1, 0, 1, 0]>(x, kernel)",
    "transposed_same": """y = ConvTranspose<strides = [2, 2], auto_pad = "SAME_LOWER",
        output_padding = [1, 0]>(x, kernel)""",
    "max_same": 'y = MaxPool<kernel_shape = [3, 2], auto_pad = "SAME_LOWER", strides = [2, 2]>(x)',
    "max_even": "y = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(x)",
    "mean_uneven": "y = AveragePool<kernel_shape = [2, 3], pads = [1, 2, 0, 1]>(x)",
    "mean_ceil": """y = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2],
        ceil_mode = 1>(x)""",
    "global": "a = GlobalAveragePool(x) b = GlobalMaxPool(x) y = Add(a, b)",
    "global_norm": "y = GlobalLpPool<p = 3>(x)",
    "instance_norm": "y = InstanceNormalization(x, levels, levels)",
    "flatten": "y = Flatten<axis = 3>(x)",
    "nearest": """y = Resize<coordinate_transformation_mode = "asymmetric",
        nearest_mode = "floor">(x, "", twice)""",
    "nearest_odd": 'y = Resize(x, "", odd)',
    "linear": 'y = Resize<mode = "linear">(x, "", odd)',
    "linear_to_fixed": """t = Concat<axis = 0>(head, fixed)
        y = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x,"","",t)""",
}


def joined(cases, shape, preamble=""):
    """One model with an output for each case, since compiling costs most by the model."""
    whole = model(f"(float[{shape}] x) => () <{CONSTANTS}> {{ {preamble} }}", 19)
    shared = {name for node in whole.graph.node for name in node.output} | {"x", ""}
    shared |= {tensor.name for tensor in whole.graph.initializer}
    for case, text in cases.items():
        for node in model(f"() => () {{ {text} }}").graph.node:
            for names in (node.input, node.output):
                names[:] = [name if name in shared else f"{case}.{name}" for name in names]
            whole.graph.node.append(node)
        whole.graph.output.add(name=f"{case}.y")
    return whole


def assert_same(compiled, source, *inputs, atol=1e-5):
    session = onnxruntime.InferenceSession(
        source if isinstance(source, str) else source.SerializeToString()
    )
    feeds = dict(zip((port.name for port in session.get_inputs()), inputs, strict=True))
    results = zip(session.get_outputs(), compiled(*inputs), session.run(None, feeds), strict=True)
    wrong = [
        f"{port.name} at {inputs[0].shape}: {ours} instead of {expected}"
        for port, ours, expected in results
        if ours.shape != expected.shape or not np.allclose(ours, expected, 1e-4, atol)
    ]
    assert not wrong, "\n".join(wrong)


@EACH_BACK_END
@pytest.mark.parametrize("cases", [ON_ROWS, BY_DATA], ids=["by_input", "by_data"])
def test_operators_on_rows(cases, output_type):
    source = joined(cases, "n, 4", SIZES)
    compiled = tms.compile(source, max_dims={"n": 6}, output_type=output_type)
    for n in (1, 2, 5, 6):
        assert_same(compiled, source, floats(n, 4, seed=n) * 2)
    assert_same(compiled, source, -abs(floats(3, 4)))


@EACH_BACK_END
def test_operators_on_images(output_type):
    source = joined(ON_IMAGES, "1, 2, h, w")
    compiled = tms.compile(source, max_dims={"h": 7, "w": 6}, output_type=output_type)
    for size in ((1, 1), (2, 5), (4, 2), (7, 6)):
        assert_same(compiled, source, floats(1, 2, *size))


@pytest.mark.parametrize(
    "text, reason",
    [
        ('y = Resize<mode = "cubic">(x, "", twice)', "nearest or linear"),
        (
            """r = Reshape(x, last) i = Cast<to = 7>(r) y = TfIdfVectorizer<mode = "TF",
                min_gram_length = 1, max_gram_length = 1, max_skip_count = 0, ngram_counts = [0],
                ngram_indexes = [0, 1], pool_int64s = [1, 2]>(i)""",
            "needs static shapes",
        ),
        ("y = LpPool<kernel_shape = [1, 1]>(x)", "needs static shapes"),
    ],
)
def test_a_form_without_a_rule_is_refused_by_name(text, reason):
    with pytest.raises(tms.LoweringError, match=rf"onnx\.\w+ \(.*{reason}.*\) at .*case\.y"):
        tms.compile(joined({"case": text}, "1, 2, h, w"), max_dims={"h": 4, "w": 4})


def detections(count, classes, seed):
    rng = np.random.default_rng(seed)
    boxes = np.concatenate([rng.uniform(0, 12, (count, 2)), rng.uniform(3, 9, (count, 2))], 1)
    return boxes.astype(np.float32), rng.uniform(0, 1, (count, classes)).astype(np.float32)


@EACH_BACK_END
def test_post_processing_of_a_detector(output_type):
    """A score threshold, the best 12, suppression within each class, and the survivors."""
    source = model("""(float[40, 4] boxes, float[40, 3] scores, float least) =>
        (float[?, 4] found, float[?] confidence, int64[?] label)
        <int64[1] first = {0}, int64[1] top = {12}, int64[1] most = {4}, float[1] iou = {0.3},
         int64 one = {1}, int64 two = {2}, int64[2] pair = {2, 1}> {
        best = ReduceMax<axes = [1], keepdims = 0>(scores)
        passes = Greater(best, least)
        good = Compress(best, passes)
        good_boxes = Compress<axis = 0>(boxes, passes)
        good_scores = Compress<axis = 0>(scores, passes)
        count = Shape(good)
        k = Min(count, top)
        ranked, order = TopK(good, k)
        b = Gather(good_boxes, order)
        s = Gather(good_scores, order)
        by_class = Transpose(s)
        batch_boxes = Unsqueeze(b, first)
        batch_scores = Unsqueeze(by_class, first)
        kept = NonMaxSuppression<center_point_box = 1>(batch_boxes, batch_scores, most, iou, least)
        label = Gather<axis = 1>(kept, one)
        box = Gather<axis = 1>(kept, two)
        found = Gather(b, box)
        tuples = Gather<axis = 1>(kept, pair)
        confidence = GatherND(s, tuples)
    }""")
    compiled = tms.compile(source, pad=True, output_type=output_type)
    assert [port.shape for port in compiled.outputs[:3]] == [(12, 4), (12,), (12,)]
    for seed, least in enumerate([0.1, 0.6, 0.95, 2]):
        assert_same(compiled, source, *detections(40, 3, seed), np.array(least, np.float32))


@EACH_BACK_END
def test_suppression_of_a_batch_with_flipped_corners_and_a_limit_that_is_an_input(output_type):
    source = model("""(float[2, 6, 4] boxes, float[2, 2, 6] scores, int64[1] most) =>
        (int64[?, 3] kept) <float[1] iou = {0.2}> {
        kept = NonMaxSuppression(boxes, scores, most, iou) }""")
    compiled = tms.compile(source, pad=True, output_type=output_type)
    for most in (0, 2, 100):
        scores = floats(2, 2, 6, seed=most).round()  # With ties.
        assert_same(compiled, source, floats(2, 6, 4), scores, np.array([most]))


@pytest.mark.hub
@pytest.mark.long
@pytest.mark.parametrize(
    "output_type, bound", [*((name, 32) for name in BACK_ENDS), ("stablehlo", 512)]
)
def test_minilm_at_any_length(output_type, bound):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shapes = {"input_ids": (1, "n")}
    compiled = tms.compile(
        path, input_shapes=shapes, max_dims={"n": bound}, output_type=output_type
    )
    for n in (1, 13, bound):
        ids = np.random.default_rng(n).integers(1000, 20000, (1, n))
        assert_same(compiled, path, ids, np.ones_like(ids), np.zeros_like(ids), atol=1e-4)
