"""Quantized networks as integer TOSA, in Arm's reference model and in Vela."""

import consumers
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from quantized_networks import FULL_SIZE, KINDS, NOT_IN_ONNX, TYPICAL

import torch_mlir_static as tms

NETWORKS = {**TYPICAL, **KINDS, **NOT_IN_ONNX, **FULL_SIZE}
UNSIGNED = {"codes": "QUInt8", "weights": "QUInt8", "per_channel": False}
WAYS = {
    "qdq": lambda network: network.onnx(),
    "qdq_uint8": lambda network: network.onnx(**UNSIGNED),
    "qoperator": lambda network: network.onnx("QOperator", **UNSIGNED),
    "pt2e": lambda network: network.pt2e(),
    "pt2e_uint8_asymmetric": lambda network: network.pt2e(dtype=torch.uint8, symmetric=False),
}
QUICK = [
    ("classifier", "qoperator"),
    ("inverted_residual", "pt2e_uint8_asymmetric"),
    ("detector_neck", "qdq"),
    ("encoder", "qdq_uint8"),
]
ALL = [
    *((name, way) for name in TYPICAL for way in WAYS),
    *((name, way) for name in KINDS for way in ("qdq_uint8", "pt2e")),
    *((name, "pt2e") for name in NOT_IN_ONNX),
    *((name, way) for name in FULL_SIZE for way in ("qdq", "pt2e")),
]


def source_result(model, x):
    if not isinstance(model, onnx.ModelProto):
        return model(torch.from_numpy(x)).detach().numpy()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": x})[0]


def rms(x):
    return np.sqrt(np.mean(np.square(x)))


@pytest.mark.parametrize(
    ("name", "way"),
    [case if case in QUICK else pytest.param(*case, marks=pytest.mark.long) for case in ALL],
)
def test_runs_wholly_on_the_npu_and_stays_near_the_source(name, way, tmp_path):
    network, path = NETWORKS[name], tmp_path / "model.tosa"
    model, x = WAYS[way](network), network.sample(20)
    compiled = tms.compile(model, (torch.from_numpy(x),), output_type="tosa-1.0+int")
    compiled.save(path)
    assert "CPU operators = 0 " in consumers.vela(path)

    (given,), (result,) = compiled.inputs, compiled.outputs
    assert given.dtype == result.dtype == "int8"
    codes = (np.rint(x / given.scale) + given.zero_point).clip(-128, 127).astype(np.int8)
    (codes,) = consumers.reference_model(path, [codes], [result])
    actual = (codes.astype(np.float32) - result.zero_point) * result.scale
    expected = source_result(model, x)
    noise = rms(expected - source_result(network.model(), x))
    assert expected.std() > 2 * noise  # Else any result would pass.
    assert rms(actual - expected) <= max(result.scale, noise)
