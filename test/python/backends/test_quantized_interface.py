"""What a user sees of a quantized model: its ports, the call, `verify`, the errors, the file."""

import re
import subprocess
from collections import Counter

import consumers
import numpy as np
import onnx
import pytest
import torch
import torch.ao.quantization.fx._decomposed  # Registers the ops in `Q`.
from onnx_cases import BACK_ENDS
from torch.nn import functional as F

import torch_mlir_static as tms
from torch_mlir_static import cli

Q = torch.ops.quantized_decomposed
INT = "tosa-1.0+int"
ARM = {"engine": "tosa-reference"}

torch.manual_seed(0)
X = torch.randn(1, 3, 6, 6)
CODES = torch.randint(-127, 128, (4, 3, 3, 3), dtype=torch.int8)
SCALES, BIAS = torch.linspace(0.001, 0.002, 4), torch.randn(4) / 4


def rounded(x, scale=0.03125, zero=3, dtype=torch.int8):
    limits = torch.iinfo(dtype).min, torch.iinfo(dtype).max, dtype
    return Q.dequantize_per_tensor(
        Q.quantize_per_tensor(x, scale, zero, *limits), scale, zero, *limits
    )


def convolved(x, scales=SCALES):
    weight = Q.dequantize_per_channel(CODES, scales, None, 0, -127, 127, torch.int8)
    return F.conv2d(x, weight, BIAS, padding=1)


def layer(x):
    return rounded(F.relu6(convolved(rounded(x, zero=130, dtype=torch.uint8))), 0.015625, -100)


def tosa_ops(compiled):
    names = re.findall(r'= "?tosa\.(\w+)', str(compiled.module))
    return Counter(name for name in names if not name.startswith("const"))


@pytest.fixture(scope="module")
def compiled():
    return tms.compile(layer, (X,), output_type=INT)


def test_a_convolution_with_its_activation_is_a_handful_of_ops(compiled):
    assert tosa_ops(compiled) == {"transpose": 2, "conv2d": 1, "rescale": 1, "clamp": 1}


def test_ports_are_int8_with_their_scale_and_zero_point(compiled):
    ports = [(p.dtype, p.scale, p.zero_point) for p in (*compiled.inputs, *compiled.outputs)]
    assert ports == [("int8", 0.03125, 2), ("int8", 0.015625, -100)]
    attributes = "{torch_static.scale = 3.125000e-02 : f32, torch_static.zero_point = 2 : i32}"
    assert f"tensor<1x3x6x6xi8> {attributes}" in str(compiled.module)


def test_the_call_takes_and_gives_floats(compiled):
    torch.testing.assert_close(compiled(X), layer(X), rtol=0, atol=0.015625)


def test_verify_reports_steps_and_fails_beyond_them(compiled):
    near = compiled.verify(expected=[layer(X) + 0.015625 / 2], **ARM)
    assert near.ok
    assert near.outputs[0].steps == pytest.approx(0.5, abs=0.1)
    assert re.search(r"RMS distance 0\.\d\d quantization steps", str(near))
    assert not compiled.verify(expected=[layer(X) + 0.015625 * 2], **ARM)


CONCAT = """<ir_version: 8, opset_import: ["" : 13, "com.microsoft" : 1]>
g (uint8[2, 4] a) => (uint8[2, 8] y) <float s = {0.125}, float t = {0.1875}, uint8 z = {120}> {
    y = com.microsoft.QLinearConcat<axis = 1>(t, z, a, s, z, a, s, z)
}"""


def test_ports_that_are_uint8_codes_become_int8():
    a = np.array([[0, 40, 100, 127], [128, 131, 200, 255]], np.uint8)
    compiled = tms.compile(onnx.parser.parse_model(CONCAT), (a,), output_type=INT)
    ports = [(p.dtype, p.scale, p.zero_point) for p in (*compiled.inputs, *compiled.outputs)]
    assert ports == [("int8", 0.125, -8), ("int8", 0.1875, -8)]
    assert compiled.verify(**ARM).distance == 0


def test_the_command_prints_the_ports(tmp_path, capsys):
    onnx.save(onnx.parser.parse_model(CONCAT), path := tmp_path / "m.onnx")
    flags = ["--output-type", INT, "-o", str(tmp_path / "m.tosa")]
    assert cli.main(["compile", str(path), *flags]) == 0
    assert "output 'y': int8[2, 8], scale 0.1875, zero point -8" in capsys.readouterr().err


@pytest.mark.long
def test_a_saved_program_needs_no_import_of_a_quantizer(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, x):
            return layer(x)

    torch.export.save(torch.export.export(Model(), (X,)), path := tmp_path / "m.pt2")
    command = [consumers.SCRIPTS / "torch-mlir-static", "compile", path, "--output-type", INT]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "tosa.rescale" in done.stdout, done.stderr


def float_weight(x):
    return rounded(F.conv2d(layer(x), BIAS.view(1, 4, 1, 1)))


def no_integer_form(x):
    return rounded(layer(x).cumsum(1))


def float_output(x):
    return layer(x).sin()


def float_input(x):
    return layer(x * 2)


def wide_codes(x):
    return rounded(rounded(layer(x).exp(), 0.01, 0, torch.int16))


@pytest.mark.parametrize(
    ("function", "op", "reason"),
    [
        (float_weight, "convolution", "its weight is not quantized"),
        (no_integer_form, "cumsum", "it has no integer form"),
        (float_output, "sin", "no quantize follows it"),
        (float_input, "mul", "an operand is not quantized"),
        (wide_codes, "exp", "not 8 bits wide"),
    ],
)
def test_a_part_in_float_is_named_with_its_line(function, op, reason):
    place = f"{re.escape(__file__)}:{function.__code__.co_firstlineno + 1}"
    with pytest.raises(tms.LoweringError, match=rf"aten\.{op}\S* at {place}.*{reason}"):
        tms.compile(function, (X,), output_type=INT)


def test_a_graph_module_has_the_lines_of_its_source():
    class Model(torch.nn.Module):
        def forward(self, x):
            return layer(x).sin()

    graph = torch.export.export(Model(), (X,)).module()
    line = Model.forward.__code__.co_firstlineno + 1
    with pytest.raises(tms.LoweringError, match=rf"aten\.sin at {re.escape(__file__)}:{line}"):
        tms.compile(graph, (X,), output_type=INT)


def test_with_both_profiles_only_the_rest_is_float():
    def model(x):
        return no_integer_form(x), convolved(rounded(x)).sin()

    compiled = tms.compile(model, (X,), output_type="tosa-1.0")
    assert {port.dtype for port in (*compiled.inputs, *compiled.outputs)} == {"float32"}
    sums = re.findall(r"tosa\.conv2d.*x(\w+)>$", str(compiled.module), re.MULTILINE)
    assert sums == ["i32", "i32"]
    assert compiled.verify(**ARM)


@pytest.mark.parametrize("output_type", ["torch", *BACK_ENDS, "tosa-1.0"])
def test_weights_stay_8_bits_wide(output_type):
    compiled = tms.compile(lambda x: convolved(x), (X,), output_type=output_type)
    constants = re.findall(r"dense\S*<.*> : tensor<4x3x3x3x(\w+)>", str(compiled.module))
    assert constants in (["i8"], ["si8"])


FUTURE = torch.ones(6, 6, dtype=torch.bool).triu(1)
UNFUSED = {
    "silu": lambda y: F.silu(y),
    "gelu": lambda y: F.gelu(y),
    "hardswish": lambda y: F.hardswish(y),
    "tanh": lambda y: y.tanh(),
    "leaky_relu": lambda y: F.leaky_relu(y, 0.2),
    "softmax": lambda y: y.softmax(1) * 4,
    "added_mask": lambda y: (rounded(y) + FUTURE * -1e9).softmax(-1) * 4,
    "filled_mask": lambda y: y.masked_fill(FUTURE, -torch.inf).softmax(-1) * 4,
    "layer_norm": lambda y: F.layer_norm(y, [6, 6], eps=1e-12),
    "negative_factors": lambda y: y * BIAS.view(4, 1, 1) - 1,
    "padded_sum": lambda y: F.pad(y, (1, 1), value=0.5).sum(2),
}


def test_ops_on_sums_that_no_quantize_has_rounded():
    def model(x):
        y = convolved(rounded(x))
        return [rounded(function(y)) for function in UNFUSED.values()]

    result = tms.compile(model, (X,), output_type=INT).verify(**ARM)
    steps = {name: output.steps for name, output in zip(UNFUSED, result.outputs, strict=True)}
    assert max(steps.values()) < 0.2, steps


def test_a_range_that_32_bits_cannot_hold_is_refused():
    def model(x):
        return rounded((rounded(x) + FUTURE * -1e9).sigmoid())

    with pytest.raises(tms.LoweringError, match="32 bits cannot hold"):
        tms.compile(model, (X,), output_type=INT)


def test_a_channel_whose_weights_are_next_to_nothing_keeps_its_bias():
    scales = torch.tensor([1e-3, 1e-12, 1e-30, 1e-3])
    compiled = tms.compile(lambda x: rounded(convolved(rounded(x), scales)), (X,), output_type=INT)
    assert compiled.verify(**ARM).outputs[0].steps < 0.2


def test_ids_and_indices_are_not_quantized():
    def model(ids):
        table = Q.dequantize_per_tensor(CODES.view(12, 9), 0.02, 0, -127, 127, torch.int8)
        return rounded(F.embedding(ids, table).tanh(), 1 / 128, 0), table[ids - 5].argmax(-1)

    compiled = tms.compile(model, (torch.tensor([[3, 0, 11]]),), output_type=INT)
    for port in compiled.inputs[0], compiled.outputs[1]:
        assert (port.dtype, port.scale) == ("int32", None)
    assert compiled.verify(**ARM).distance == 0


def test_an_input_that_nothing_reads_is_int8_too():
    compiled = tms.compile(lambda x, _: layer(x), (X, X), output_type=INT)
    assert [port.dtype for port in compiled.inputs] == ["int8", "int8"]
    assert compiled.verify(**ARM)


def test_windows_that_tosa_has_no_op_for():
    def model(x):
        x, weight = rounded(x), Q.dequantize_per_tensor(CODES[:3], 0.002, 0, -127, 127, torch.int8)
        results = (
            F.max_pool3d(x[None], 2, 1, 1),
            F.conv_transpose2d(x, weight, stride=2, padding=3),
            F.conv_transpose3d(x[None], weight[None], stride=(1, 2, 2)),
        )
        return [rounded(y) for y in results]

    result = tms.compile(model, (X,), output_type=INT).verify(**ARM)
    assert max(output.steps for output in result.outputs) < 0.2


def test_a_linear_layer_whose_sums_could_overflow_goes_in_parts(tmp_path):
    codes = torch.randint(-127, 128, (4, 150_000), dtype=torch.int8)

    def model(x):
        weight = Q.dequantize_per_channel(codes, SCALES / 32, None, 0, -127, 127, torch.int8)
        return rounded(F.linear(rounded(x, zero=-100), weight, BIAS))

    compiled = tms.compile(model, (torch.randn(2, 150_000),), output_type=INT)
    assert compiled.verify(**ARM).outputs[0].steps < 0.5
    compiled.save(path := tmp_path / "model.tosa")
    assert "CPU operators = 0 " in consumers.vela(path)
