"""Operators of every opset compute what onnxruntime computes."""

import numpy as np
import pytest
from onnx_models import check, floats, model

import torch_mlir_static as tms

X = floats(2, 3, 4, 5)


def on_x(body, opset, outputs="float y", constants=""):
    constants = constants and f"<{constants}>"
    outputs = ", ".join(item.replace(" ", "[] ") for item in outputs.split(", "))
    return model(f"(float[a,b,c,d] x) => ({outputs}) {constants} {{ {body} }}", opset)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (9, "y = Slice<starts=[1,-3], ends=[9,-1], axes=[1,3]>(x)"),
        (9, "y = Pad<pads=[0,1,0,2,0,0,3,1], value=1.5>(x)"),
        (9, 'y = Pad<pads=[0,0,1,2,0,0,2,1], mode="reflect">(x)'),
        (9, "t = Clip<min=-0.5, max=0.25>(x) y = Clip<max=0.1>(t)"),
        (9, "y, i = TopK<k=2, axis=2>(x)"),
        (9, "t = Unsqueeze<axes=[0,3]>(x) y = Squeeze<axes=[3]>(t)"),
        (9, "t, y = Split<split=[1,3], axis=2>(x)"),
        (9, "y, m = Dropout<ratio=0.5>(x)"),
        (9, "t = Flatten<axis=2>(x) u = Erf(t) v = Floor(t) y = Concat<axis=1>(u, v)"),
        (9, "y = MaxPool<kernel_shape=[2,2]>(x)"),
        (9, "y = Softmax(x)"),
        (11, "y = LogSoftmax<axis=2>(x)"),
        (11, "y = Softmax<axis=-1>(x)"),
        (11, "t = ReduceSum<axes=[1]>(x) y = ReduceMax<axes=[-1], keepdims=0>(t)"),
        (11, "t, y = Split<axis=2>(x)"),
        (13, "t = ReduceMin<axes=[1]>(x) y = ReduceL1<axes=[1]>(t)"),
        (13, "y = ReduceL2<axes=[0,2], keepdims=0>(x)"),
        (13, "y = ReduceProd<axes=[3]>(x)"),
        (17, "y = ReduceMean<keepdims=0>(x)"),
        (17, "y = ReduceLogSumExp<axes=[1]>(x)"),
        (18, "t, u, y = Split<axis=3, num_outputs=3>(x)"),
        (19, "y = AveragePool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)"),
        (23, "y = Attention<is_causal=1>(x, x, x)"),
    ],
)
def test_operator_of_opset(opset, body):
    check(on_x(body, opset), X)


@pytest.mark.parametrize(
    ("opset", "body", "constants"),
    [
        (9, "y = Upsample(x, s)", "float[4] s = {1, 1, 2, 1.5}"),
        (9, 'y = Upsample<mode="linear">(x, s)', "float[4] s = {1, 1, 2, 3}"),
        (10, "y = Resize(x, s)", "float[4] s = {1, 1, 1.5, 0.7}"),
        (11, "y = Resize(x, e, e, s)", "float[0] e = {}, int64[4] s = {2, 3, 6, 7}"),
        (9, "y = BatchNormalization(x, s, s, s, s)", "float[3] s = {1, 2, 3}"),
        (9, "y = Scatter<axis=1>(x, i, u)", "int64[1,1,1,1] i = {2}, float[1,1,1,1] u = {7}"),
        (19, 'y = Pad<mode="wrap">(x, p)', "int64[8] p = {0, 1, 2, 0, 0, 0, 3, 1}"),
        (21, "y = GroupNormalization<num_groups=1>(x, s, s)", "float[3] s = {1, 2, 3}"),
        (23, "y = RMSNormalization(x, s)", "float[5] s = {1, 2, 3, 4, 5}"),
    ],
)
def test_operator_with_constants(opset, body, constants):
    check(on_x(body, opset, constants=constants), X)


def test_integer_division_and_both_remainders_at_run_time():
    a, b = np.array([7, -7, 7, -7, 2**60 + 1]), np.array([2, 2, -2, -2, 3])
    graph = "(int64[n] a, int64[n] b) => (int64[n] q, int64[n] r, int64[n] f) "
    body = "{ q = Div(a, b) r = Mod(a, b) s = Sub(b, r) t = Mul(s, r) f = Mod<fmod=1>(t, b) }"
    check(model(graph + body), a, b)


def test_cumulative_sum_keeps_a_narrow_type():
    source = model("(int32[n] x) => (int32[n] y) <int64 a = {0}> { y = CumSum(x, a) }")
    check(source, np.array([3, -5, 9], np.int32))


def test_compress_by_a_constant():
    check(on_x("y = Compress<axis=1>(x, c)", 17, constants="bool[3] c = {1, 0, 1}"), X)


def test_operators_of_onnxruntime_follow_the_pins():
    source = model(
        """(float[n,3] x) => (float[1,1] y) <float[1,1] t> {
            t = com.microsoft.FusedMatMul<transB=1>(x, x)  y = Relu(t) }""",
        domains='"com.microsoft" : 1',
    )
    check(source, floats(4, 3))


def test_an_opset_too_old_is_refused():
    with pytest.raises(tms.InputError, match="opset 6"):
        tms.compile(model("(float[2] x) => (float[2] y) { y = Relu(x) }", 6))
