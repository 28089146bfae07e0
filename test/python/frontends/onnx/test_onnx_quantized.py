"""The quantized ops against onnxruntime."""

import numpy as np
import pytest
from onnx_cases import BACK_ENDS, Cases, Fixed

import torch_mlir_static as tms

EACH_BACK_END = pytest.mark.parametrize("output_type", BACK_ENDS)
STRICT = {"rtol": 1e-6, "atol": 0}
CODES = (np.uint8, np.int8)


def scales(cases, *shape):
    return cases.rng.uniform(0.01, 0.05, shape).astype(np.float32)


@EACH_BACK_END
def test_quantize_and_dequantize(output_type):
    cases = Cases()
    modes = [((), {}), ((3,), {"axis": 0}), ((5,), {"axis": -1}), ((3, 3), {"block_size": 2})]
    for dtype in CODES:
        for shape, attributes in modes:
            parameters = scales(cases, *shape), cases.codes(dtype, *shape)
            cases.add("QuantizeLinear", cases.normal(3, 5) * 3, *parameters, **attributes)
            fixed = map(Fixed, parameters)
            cases.add("DequantizeLinear", cases.codes(dtype, 3, 5), *fixed, **attributes)
    ties = np.arange(-7, 8, dtype=np.float32)
    cases.add("QuantizeLinear", ties, Fixed(2, np.float32), Fixed(0, np.int8))
    cases.add("QuantizeLinear", ties * 100, Fixed(2, np.float32))
    cases.add("DequantizeLinear", cases.codes(np.int32, 4), Fixed(0.5, np.float32))
    for x in (cases.normal(4, 5), abs(cases.normal(6)), -abs(cases.normal(6)), ties * 0):
        cases.add("DynamicQuantizeLinear", x, count=3)
    cases.check(output_type, **STRICT)


@EACH_BACK_END
def test_matrix_products(output_type):
    cases = Cases()
    for left, right in [(np.uint8, np.uint8), (np.int8, np.int8), (np.uint8, np.int8)]:
        # onnxruntime's uint8 by int8 kernel saturates pairs of products on some processors.
        a, b = cases.codes(left, 2, 3, 5), cases.codes(right, 5, 4) // (1 + (left != right))
        zeros = cases.codes(left), Fixed(cases.codes(right, 4))
        cases.add("MatMulInteger", a[0], Fixed(b))
        cases.add("MatMulInteger", a, Fixed(b), *zeros)
        operands = a, scales(cases), zeros[0], Fixed(b), Fixed(scales(cases, 4)), zeros[1]
        cases.add("QLinearMatMul", *operands, Fixed(0.3, np.float32), cases.codes(left))
    beyond_f32 = cases.codes(np.uint8, 2, 3001) | 0xF0
    cases.add("MatMulInteger", beyond_f32, beyond_f32.T.copy())
    cases.check(output_type, **STRICT)


@EACH_BACK_END
def test_convolutions(output_type):
    cases = Cases()
    modes = [
        ((1, 4, 5, 6), (3, 4, 3, 3), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
        ((2, 4, 5, 6), (4, 1, 2, 2), {"auto_pad": "SAME_UPPER", "group": 4}),
        ((1, 40, 7), (2, 40, 3), {"dilations": [2]}),
        ((1, 64, 4, 4), (2, 64, 3, 3), {}),
    ]
    for x_shape, w_shape, attributes in modes:
        x, w = cases.codes(np.uint8, *x_shape), Fixed(cases.codes(np.uint8, *w_shape))
        x_zero, w_zero = cases.codes(np.uint8), Fixed(120, np.uint8)
        cases.add("ConvInteger", x, w, x_zero, w_zero, **attributes)
        operands = x, scales(cases), x_zero, w, Fixed(scales(cases, w_shape[0])), w_zero
        bias = Fixed(cases.rng.integers(-3000, 3000, w_shape[0]), np.int32)
        output = Fixed(0.9, np.float32), Fixed(128, np.uint8)
        cases.add("QLinearConv", *operands, *output, bias, **attributes)
    cases.check(output_type, **STRICT)


def onnxruntimes_own_operators(dtype):
    cases = Cases(opset=17)

    def coded(*shape):
        return cases.codes(dtype, *shape), *parameters(0.04)

    def parameters(scale):
        zero = np.iinfo(dtype).min + cases.rng.integers(100, 156)
        return Fixed(scale * cases.rng.uniform(1, 1.2), np.float32), Fixed(zero, dtype)

    def add(kind, *operands, **attributes):
        cases.add(kind, *operands, domain="com.microsoft", **attributes)

    add("QLinearAdd", *coded(2, 8), *coded(8), *parameters(0.07))
    add("QLinearMul", *coded(2, 8), *coded(2, 1), *parameters(0.2))
    add("QLinearConcat", *parameters(0.07), *coded(2, 8), *coded(2, 3), axis=1)
    add("QLinearSigmoid", *coded(2, 8), *parameters(0.01))
    add("QLinearLeakyRelu", *coded(2, 8), *parameters(0.04), alpha=0.2)
    add("QLinearWhere", cases.normal(2, 8) > 0, *coded(2, 8), *coded(2, 8), *parameters(0.05))
    least = Fixed(1 / 256, np.float32), Fixed(np.iinfo(dtype).min, dtype)
    for opset in (11, 13):
        add("QLinearSoftmax", *coded(2, 3, 4), *least, axis=1, opset=opset)
    for last in (0, 1):
        image, window = coded(1, 4, 5, 6), {"kernel_shape": [3, 2], "pads": [1, 0, 1, 0]}
        add("QLinearAveragePool", *image, *parameters(0.03), channels_last=last, **window)
        add("QLinearGlobalAveragePool", *image, *parameters(0.02), channels_last=last)
    weight = Fixed(cases.codes(dtype, 3, 8)), Fixed(scales(cases, 3)), Fixed([3, 0, 9], dtype)
    bias = Fixed([-900, 20, 3000], np.int32)
    add("QGemm", *coded(2, 8), *weight, bias, *parameters(0.6), transB=1, alpha=0.5)
    cases.add("MaxPool", cases.codes(dtype, 1, 2, 5, 5), kernel_shape=[2, 2], pads=[1, 1, 1, 1])
    return cases


@pytest.mark.parametrize(
    ("output_type", "dtype"),
    [
        pytest.param(
            name, dtype, marks=[pytest.mark.long] * (dtype == np.int8 or "tosa" not in name)
        )
        for name in (*BACK_ENDS, "tosa-1.0+int")
        for dtype in CODES
    ],
)
def test_onnxruntimes_own_operators(output_type, dtype):
    onnxruntimes_own_operators(dtype).check(output_type, atol=1)


def test_codes_that_pytorch_lacks():
    cases = Cases()
    parameters = Fixed(0.25, np.float32), Fixed(40_000, np.uint16)
    cases.add("QuantizeLinear", cases.normal(20) * 9000, *parameters)
    cases.add("DequantizeLinear", cases.outputs[0], *parameters)
    cases.check("tosa")


@pytest.mark.long
@pytest.mark.hub
@pytest.mark.parametrize("output_type", BACK_ENDS)
def test_quantized_minilm(output_type):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    compiled = tms.compile(path, input_shapes={"input_ids": (1, 128)}, output_type=output_type)
    result = compiled.verify()
    assert result.ok, result
