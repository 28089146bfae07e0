"""The element types that PyTorch lacks: small floats and integers, and wide unsigned integers."""

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx_cases import LONG, ONE_IN_CI, Cases, Fixed

import torch_mlir_static as tms
from torch_mlir_static import cli
from torch_mlir_static.ir.types import SMALL_FLOATS, SMALL_INTEGERS

FLOATS = [np.dtype(name) for name in SMALL_FLOATS.values()]
INTEGERS = [np.dtype(name) for name in SMALL_INTEGERS.values()]
code_of = helper.np_dtype_to_tensor_dtype


def every_value(dtype):
    limits = ml_dtypes.finfo if dtype in FLOATS else ml_dtypes.iinfo
    return np.arange(2 ** limits(dtype).bits, dtype=np.uint8).view(dtype)


def assert_gives(cases, output_type, expected):
    outputs = tms.compile(cases.model(), output_type=output_type)(*cases.feeds.values())
    for name, ours, wanted in zip(cases.outputs, outputs, expected, strict=True):
        assert ours.dtype == wanted.dtype, name
        plain = wanted.dtype if wanted.dtype.kind in "iu" else float
        np.testing.assert_array_equal(ours.astype(plain), wanted.astype(plain), name)


@pytest.mark.parametrize("output_type", LONG)
def test_every_small_value_passes_the_ports_and_is_read_from_a_weight(output_type):
    cases, expected = Cases(29), []
    for dtype in FLOATS + INTEGERS:
        values = every_value(dtype)
        x, real = cases.name(values), values.astype(np.float32)
        cases.add("Cast", x, to=onnx.TensorProto.FLOAT)
        cases.add("Reshape", x, Fixed([2, -1]))
        cases.add("Cast", Fixed(values), to=onnx.TensorProto.FLOAT)
        expected += [real, values.reshape(2, -1), real]
    assert_gives(cases, output_type, expected)


@pytest.mark.parametrize("output_type", LONG)
def test_casts_to_small_floats_round_ties_to_even(output_type):
    cases, expected = Cases(29), []
    for dtype in (each for each in FLOATS if "e8m0" not in each.name):
        values = np.unique(every_value(dtype).astype(np.float32))
        ties = (values[1:] + values[:-1]) / 2
        ties = ties[np.isfinite(ties)]
        beyond = values[np.isfinite(values)].max() * np.float32([1.02, 1.07, 1.2, -3, 1e30])
        near = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
        x = np.concatenate([values, ties, *near, beyond, np.float32([np.inf, -np.inf, 1e-30])])
        name = cases.name(x)
        cases.add("Cast", name, to=code_of(dtype))
        cases.add("Cast", name, to=code_of(dtype), saturate=0)
        expected += [numpy_helper.saturate_cast(x, dtype), x.astype(dtype)]
    x = np.float32([1e-30, 0.74, 0.75, 1, 1.001, 1.49, 1.5, 3e30, np.nan])
    for mode in ("up", "down", "nearest"):
        cases.add("Cast", x, to=onnx.TensorProto.FLOAT8E8M0, round_mode=mode)
        expected.append(numpy_helper.to_float8e8m0(x, round_mode=mode))
    assert_gives(cases, output_type, expected)


def quantized_layer(dtype, size=512):
    """Weights in blocks and activations by tensor, both of `dtype`."""
    cases = Cases(25)
    weight = Fixed(cases.normal(size, size).clip(-2, 1) * 2, dtype)
    scales = Fixed(cases.rng.choice([0.25, 0.5], (size // 32, size)), np.float32)
    (w,) = cases.node("DequantizeLinear", weight, scales, axis=0, block_size=32)
    parameters = Fixed(0.5, np.float32), Fixed(0, dtype)
    (codes,) = cases.node("QuantizeLinear", cases.normal(size, 3) * 3, *parameters)
    (x,) = cases.node("DequantizeLinear", *cases.node("Transpose", codes), *parameters)
    cases.add("MatMul", x, w)
    return cases


@pytest.mark.parametrize("output_type", ONE_IN_CI)
@pytest.mark.parametrize("name", ["float8_e4m3fn", "int4"])
def test_a_quantized_layer_keeps_one_byte_for_each_weight(name, output_type, tmp_path):
    cases = quantized_layer(np.dtype(name))
    cases.check(output_type)
    tms.compile(cases.model(), output_type=output_type).save(path := tmp_path / "m.mlirbc")
    assert path.stat().st_size < 512 * 512 * 2


@pytest.mark.parametrize(
    ("output_type", "signature"),
    [
        ("tosa", "(tensor<2xf8E5M2>, tensor<2xi4>, tensor<2xi8>, tensor<2xi32>)"),
        ("stablehlo", "(tensor<2xf8E5M2>, tensor<2xui4>, tensor<2xi8>, tensor<2xui32>)"),
    ],
)
def test_the_types_of_the_ports(output_type, signature):
    cases = Cases(25)
    for name in ("float8_e5m2", "uint4", "float4_e2m1fn", "uint32"):
        cases.add("Identity", np.ones(2, name))
    module = tms.compile(cases.model(), output_type=output_type).module
    assert (
        str(module.body.operations[0].attributes["function_type"]) == f"{signature} -> {signature}"
    )


def test_the_command_verifies_small_types_from_a_file(tmp_path):
    cases = Cases(25)
    cases.add("Cast", every_value(np.dtype("float4_e2m1fn")), to=onnx.TensorProto.INT4)
    cases.add("Cast", every_value(np.dtype("uint4")), to=onnx.TensorProto.FLOAT8E4M3FN)
    onnx.save(cases.model(), model := tmp_path / "m.onnx")
    np.savez(inputs := tmp_path / "inputs.npz", **cases.feeds)
    assert cli.main(["verify", str(model), "--output-type", "tosa", "--inputs", str(inputs)]) == 0


@pytest.mark.parametrize("output_type", LONG)
@pytest.mark.parametrize("dtype", [np.uint16, np.uint32, np.uint64])
def test_unsigned_integers_with_their_top_bit_set(dtype, output_type):
    cases, top = Cases(), np.iinfo(dtype).max
    values = np.array([1, 3, 7, top // 3, top // 2, top // 2 + 1, top - 1, top], dtype)
    a, b = values[:, None], values
    x, y, amounts = cases.name(a), cases.name(b), np.array([0, 1, 5, 15, 16, 31, 63, top], dtype)
    binary = {"Div": a // b, "Mod": a % b, "Less": a < b, "GreaterOrEqual": a >= b, "Mul": a * b}
    binary |= {"Max": np.maximum(a, b), "Sub": a - b}
    for kind in binary:
        cases.add(kind, x, y)
    cases.add("BitShift", x, amounts, direction="RIGHT")
    cases.add("BitShift", x, amounts, direction="LEFT")
    cases.add("Clip", y, Fixed(5, dtype), Fixed(top - 1, dtype))
    cases.add("ArgMax", y, keepdims=0)
    cases.add("TopK", y, Fixed([3]), count=2)
    cases.add("Abs", y)
    expected = [*binary.values(), a >> amounts, a << amounts, b.clip(5, top - 1), b.argmax()]
    expected += [b[:-4:-1], np.int64([7, 6, 5]), b]
    for other in map(np.dtype, (np.float32, np.int64, np.uint8, np.uint32)):
        cases.add("Cast", y, to=code_of(other))
        expected.append(b.astype(other))
    real = np.float32([0, 2.7, (top // 2 + 1) * 1.5])
    cases.add("Cast", real, to=code_of(np.dtype(dtype)))
    assert_gives(cases, output_type, [*expected, real.astype(dtype)])


@pytest.mark.parametrize("output_type", LONG)
def test_bit_casts(output_type):
    cases, expected = Cases(26), []
    pairs = [(np.uint8([0, 0x38, 0xC1]), "float8_e4m3fn"), (np.int32([-1, 5]), "uint32")]
    pairs += [
        (np.array([-0.0, 1e-4, -448], "float8_e5m2"), "int8"),
        (every_value(INTEGERS[0]), "uint4"),
    ]
    if output_type != "tosa":
        pairs += [
            (np.uint32([0x7FC00123, 1]).view(np.float32), "uint32"),
            (np.int16([99]), "float16"),
        ]
    for x, name in pairs:
        cases.add("BitCast", x, to=code_of(np.dtype(name)))
        expected.append(x.view(name))
    assert_gives(cases, output_type, expected)


@pytest.mark.long
def test_ports_of_bytes_with_a_bounded_size():
    cases = Cases(25)
    for name in ("float8_e8m0fnu", "float4_e2m1fn", "uint2"):
        x = cases.name(np.array([1, 2, 2], name))
        cases.dynamic[x] = ["n"]
        cases.add(
            "Cast",
            *cases.node("Neg", *cases.node("Neg", *cases.node("Cast", x, to=1))),
            to=code_of(np.dtype(name)),
        )
    compiled = tms.compile(cases.model(), output_type="tosa", max_dims={"n": 5})
    for ours, given in zip(compiled(*cases.feeds.values()), cases.feeds.values(), strict=True):
        assert (ours.dtype, ours.tolist()) == (given.dtype, given.tolist())


def parsed(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> g {graph}')


def assert_as_onnxruntime(model, x, output_type):
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    for ours, wanted in zip(tms.compile(model, output_type=output_type)(x), expected, strict=True):
        np.testing.assert_array_equal(ours, wanted, strict=True)


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_shrink_of_integers(output_type):
    model = parsed("""(int32[5] x) => (int32[5] y, int32[5] z) {
        y = Shrink<lambd=5.0, bias=1.0>(x) z = Shrink<lambd=1.5, bias=2.5>(x) }""")
    assert_as_onnxruntime(model, np.int32([9, 1, -9, 2, -5]), output_type)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ("(uint16[n] x) => (float[n] y) { y = Cast<to=1>(x) }", "input 'x' .* are uint16"),
        ("(float8e4m3fn[n] x) => (float[n] y) { y = Cast<to=1>(x) }", "input 'x' .* are float8"),
        ("(float[n] x) => (uint32[n] y) { y = Cast<to=12>(x) }", "output 'y' .* are uint32"),
    ],
)
def test_a_port_that_cannot_be_padded_is_named(graph, cause):
    with pytest.raises(tms.LoweringError, match=cause):
        tms.compile(parsed(graph), max_dims={"n": 5})


@pytest.mark.parametrize("output_type", ONE_IN_CI)
def test_outputs_that_are_unsigned_constants(output_type):
    model = parsed("""(float[3] x) => (uint32[1] size, uint32[2] a, uint16[2] b, uint64[2] c)
        <uint32[2] k = {4000000000, 2}, uint16[2] m = {65535, 65535}> {
        s = Shape(x) size = Cast<to=12>(s) a = Identity(k) b = Identity(m) c = Cast<to=13>(k) }""")
    assert_as_onnxruntime(model, np.float32([1, 2, 3]), output_type)


@pytest.mark.parametrize("output_type", LONG)
def test_an_infinity_at_the_edge_is_not_sampled_from_outside(output_type):
    model = parsed("""(float[1,1,2,2] x) => (float[1,1,1,2] y, float[1,1,3,3] z)
        <float[1,1,2,2] grid = {-2.2, -2.2, -0.7, -0.7}> { y = GridSample(x, grid)
        z = AveragePool<kernel_shape=[2,2], pads=[1,1,1,1]>(x) }""")
    assert_as_onnxruntime(model, np.float32([[[[np.inf, 1], [2, 3]]]]), output_type)
