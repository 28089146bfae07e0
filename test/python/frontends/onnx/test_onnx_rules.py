"""The shapes and constants that the ONNX sweep finds, and what it refuses."""

import itertools

import numpy as np
import pytest
from onnx_models import check, converted, floats, model, op_names, result_shapes

import torch_mlir_static as tms
from torch_mlir_static.frontends.pins import Pins

END = 2**63 - 1


def test_slices_agree_with_onnxruntime_on_data_and_on_constants():
    forms = list(itertools.product([-9, -2, 0, 3, END], [-END, -4, 2, 9, END], [-2, -1, 1, 3]))
    constants = ", ".join(
        f"int64[1] {name}{index} = {{{value}}}"
        for index, form in enumerate(forms)
        for name, value in zip("set", form, strict=True)
    )
    cuts = [
        (f"{x}{i}", f"Slice({x}, s{i}, e{i}, a, t{i})") for i in range(len(forms)) for x in "xc"
    ]
    body = " ".join(f"{name} = {cut}" for name, cut in cuts)
    joined = ", ".join(name for name, _ in cuts)
    source = model(f"""(float[n] x) => (float[] y)
        <float[5] c = {{1, 2, 3, 4, 5}}, int64[1] a = {{0}}, {constants}>
        {{ {body} y = Concat<axis=0>({joined}) }}""")
    check(source, floats(5))


def test_constant_arithmetic_agrees_with_onnxruntime():
    source = model("""(float[1] x) => (int64[] q, int64[] r, int64[] f, int64[] c, float[] g,
                                       int64[] z, int8[] w, float[] y)
        <int64[4] a = {7, -7, 7, -7}, int64[4] b = {2, 2, -2, -2}, float[3] h = {-1.7, 0.5, 2.9},
         float lo = {0.1}, float hi = {0.75}, int8[1] n = {100}, int64 axis = {0}> {
        q = Div(a, b)  r = Mod(a, b)  f = Mod<fmod=1>(a, b)  c = Cast<to=7>(h)
        g = Range(lo, hi, lo)  s = CumSum(a, axis)  z = NonZero(s)  w = Add(n, n)  y = Relu(x) }""")
    check(source, floats(1))


def test_division_by_zero_is_not_folded():
    source = model("""() => (int64[] q) <int64[1] a = {7}, int64[1] b = {0}> { q = Div(a, b) }""")
    assert "aten.div.Tensor_mode" in op_names(converted(source))


HEADS = """(float[batch,6,32] x) => (float[] y, float[] z, float[] w)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[3] rest = {6, -1, 8}, int64[1] end = {4},
     int64[2] flat = {-1, 32}, float[1,1,4] row = {1, 2, 3, 4}, int64[2] keep = {-1, -1},
     int64[3] minus = {-1, -1, -1}, int64[3] ones = {1, 1, 1}> {
    s = Shape(x)  b = Slice(s, zero, one)
    heads = Concat<axis=0>(b, rest)  rows = Reshape(x, flat)  y = Reshape(rows, heads)
    z = Slice(x, zero, end, one)
    to = Concat<axis=0>(b, keep)  unset = Equal(to, minus)  sizes = Where(unset, ones, to)
    w = Expand(row, sizes) }"""


def test_only_the_free_batch_stays_dynamic():
    compiled = tms.compile(model(HEADS), static=False)
    assert result_shapes(compiled) == [(None, 6, 4, 8), (None, 4, 32), (None, 1, 4)]


@pytest.mark.parametrize("batch", [1, 3])
def test_a_free_batch_runs_at_any_size(batch):
    check(model(HEADS), floats(batch, 6, 32), static=False, input_shapes={"x": (None, 6, 32)})


def test_free_dims_of_one_name_are_not_taken_as_equal():
    source = model("""(float[1,n] a, float[1,n] b) => (float[] y) {
        s = Shape<start=1>(a)  t = Shape<start=1>(b)  d = Sub(s, t)  y = ConstantOfShape(d) }""")
    assert result_shapes(tms.compile(source, static=False)) == [(None,)]


@pytest.mark.parametrize("rows", [1, 3])
def test_expand_of_a_free_dim_that_may_be_one(rows):
    source = model("(float[n,4] x) => (float[] y) <int64[2] s = {3, 1}> { y = Expand(x, s) }")
    check(source, floats(rows, 4), static=False, input_shapes={"x": (None, 4)})


@pytest.mark.parametrize(
    ("body", "constants", "words"),
    [
        ("y = Reshape(x, c)", "int64[2] c = {-1, 4}", "Reshape.*15 elements"),
        ("y = Reshape(x, c)", "int64[2] c = {4, 4}", "Reshape.*15 elements"),
        ("y = MatMul(x, c)", "float[2,1] c = {1, 2}", "MatMul"),
        ("y = Add(x, c)", "float[2] c = {1, 2}", "Add"),
        ("y = Concat<axis=0>(x, c)", "float[1,2] c = {1, 2}", "Concat.*axis 1"),
        ("y = Expand(x, c)", "int64[2] c = {2, 5}", "Expand"),
        ("y = Gather(x, c)", "int64[1] c = {3}", "Gather.*index 3"),
        ("y = Squeeze(x, c)", "int64[1] c = {0}", "Squeeze"),
        ("t, y = Split(x)", "int64 c = {0}", "Split"),
        ("t = Unsqueeze(x, a) y = Conv(t, c)", "int64[1] a = {0}, float[1,1,1] c = {1}", "Conv"),
    ],
)
def test_pins_that_an_operator_cannot_take_name_it(body, constants, words):
    source = model(f"(float[n,m] x) => (float[] y) <{constants}> {{ {body} }}")
    source.graph.node[-1].name = "the/node"
    with pytest.raises(tms.InputError, match=words) as caught:
        tms.compile(source, input_shapes={"x": (3, 5)})
    assert "the/node" in str(caught.value)


def test_every_operator_of_a_foreign_domain_is_named_with_its_node():
    source = model(
        """(float[2] x) => (float[2] y) <float[2] t> {
            [first] t = com.example.Relu(x)  [second] y = com.example.Frobnicate(t) }""",
        domains='"com.example" : 1',
    )
    with pytest.raises((tms.LoweringError, tms.DynamicShapeError)) as caught:
        tms.compile(source)
    for word in ("com.example.Relu", "first", "com.example.Frobnicate", "second"):
        assert word in str(caught.value)


def test_a_size_from_data_names_the_node_and_the_exporters_line():
    source = model("(float[4] x) => (int64[1,k] y) { [where] y = NonZero(x) }")
    trace = 'File "/app/net.py", line 12, in forward\n  File "/lib/torch/nn/x.py", line 3, in f'
    source.graph.node[0].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
    with pytest.raises(tms.DynamicShapeError, match=r"(?s)where.*/app/net\.py:12"):
        tms.compile(source)


def test_an_enormous_constant_stays_unfolded():
    source = model("""() => (float[] y, int64[] r)
        <int64[2] s = {1000000, 1000000}, int64 a = {0}, int64 b = {1000000000000}, int64 c = {1}>
        { t = ConstantOfShape(s)  y = Exp(t)  r = Range(a, b, c) }""")
    compiled = tms.compile(source)
    assert result_shapes(compiled) == [(10**6, 10**6), (10**12,)]
    assert len(str(compiled.module)) < 5000


def test_random_operators_are_not_folded():
    source = model("() => (float[2] y) <float[2] c = {1, 2}> { y = RandomUniformLike(c) }")
    assert "aten.uniform" in op_names(converted(source))


def test_folds_say_why():
    source = model("""(float[1,n] x) => (float[] y) <int64[1] past = {0}, int64[1] one = {1}> {
        n = Shape<start=1>(x)  total = Add(n, past)  s = Concat<axis=0>(one, total)
        [ones] y = ConstantOfShape(s) }""")
    loaded = converted(source, pins=Pins(dims={"n": 128}), record_folds=True)
    (fold,) = loaded.folds
    assert (fold.op, fold.origin.scope, fold.value) == ("onnx.ConstantOfShape", "ones", "[1,128]")
    assert "128 + 0" in fold.reason
    assert loaded.dynamic_before >= 1


def test_example_inputs_are_checked():
    source = model("(float[n] x, float[n] z) => (float[n] y) { y = Add(x, z) }")
    assert result_shapes(tms.compile(source, floats(3), {"z": floats(3)})) == [(3,)]
    with pytest.raises(tms.InputError, match=r"no example.*'z'"):
        tms.compile(source, floats(3))
    with pytest.raises(tms.InputError, match=r"float32.*float64"):
        tms.compile(source, (np.zeros(3), np.zeros(3)))
