"""ONNX's Resize in each mode, against onnxruntime."""

from itertools import product

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import torch_mlir_static as tms

SHAPE = (1, 2, 5, 6)
COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
AMOUNTS = [{"scales": [1, 1, 2, 3]}, {"scales": [1, 1, 1.7, 0.6]}, {"sizes": [1, 2, 1, 11]}]


def grid(**choices):
    return [
        {**dict(zip(choices, values, strict=True)), **amount}
        for *values, amount in product(*choices.values(), AMOUNTS)
    ]


CASES = {
    "nearest": grid(
        coordinate_transformation_mode=COORDINATES,
        nearest_mode=["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
    ),
    "linear": grid(mode=["linear"], coordinate_transformation_mode=COORDINATES),
    "cubic": grid(mode=["cubic"], coordinate_transformation_mode=COORDINATES)
    + grid(mode=["cubic"], cubic_coeff_a=[-0.5], exclude_outside=[0, 1]),
    "antialias": grid(mode=["linear", "cubic"], antialias=[1], exclude_outside=[0, 1]),
    "crop": grid(
        mode=["nearest", "linear"],
        coordinate_transformation_mode=["tf_crop_and_resize"],
        roi=[[0, 0, 0.3, -0.25, 1, 1, 1.2, 0.8]],
        extrapolation_value=[10.0],
    )[2::3],
    "axes": [
        {"mode": "linear", "axes": [3, 2], "scales": [1.5, 2]},
        {"axes": [1], "sizes": [5]},
        {"axes": [2, 3], "sizes": [8, 8], "keep_aspect_ratio_policy": "not_larger"},
        {"axes": [2, 3], "sizes": [8, 8], "keep_aspect_ratio_policy": "not_smaller"},
    ],
}


def model_of(cases, shape=SHAPE, op="Resize", opset=19):
    """One node and one output for each case."""
    nodes, constants = [], []
    operands = ["roi", "scales", "sizes"] if opset > 10 else ["scales"]
    for number, case in enumerate(cases):
        for name in set(case) & set(operands):
            array = np.array(case[name], np.int64 if name == "sizes" else np.float32)
            constants.append(numpy_helper.from_array(array, f"{name}{number}"))
        inputs = [f"{name}{number}" if name in case else "" for name in operands]
        attributes = {name: value for name, value in case.items() if name not in operands}
        nodes.append(helper.make_node(op, ["x", *inputs], [f"y{number}"], **attributes))
    graph = helper.make_graph(
        nodes,
        "resize",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(n.output[0], TensorProto.FLOAT, None) for n in nodes],
        constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
    return onnx.shape_inference.infer_shapes(model)


def check(cases, target, **options):
    found = tms.compile(model_of(cases, **options), output_type=target).verify()
    assert not found.error
    assert not [(case, str(o)) for case, o in zip(cases, found.outputs, strict=True) if not o.ok]


@pytest.mark.parametrize("family", CASES)
def test_modes_on_tosa(family):
    check(CASES[family], "tosa")


@pytest.mark.parametrize("target", ["stablehlo", "linalg-on-tensors"])
def test_modes_on_the_other_back_ends(target):
    check([case for cases in CASES.values() for case in cases], target)


@pytest.mark.parametrize("shape", [(1, 2, 5), (1, 2, 3, 4, 5)])
def test_other_ranks(shape):
    scales = [1, 1, 1.5, 2, 0.5][: len(shape)]
    check([{"mode": m, "scales": scales} for m in ("nearest", "linear")], "tosa", shape=shape)


@pytest.mark.parametrize(("op", "opset"), [("Upsample", 9), ("Resize", 10)])
def test_old_opsets(op, opset):
    cases = [{"mode": mode, "scales": [1, 1, 2, 1.5]} for mode in ("nearest", "linear")]
    check(cases, "tosa", op=op, opset=opset)


def test_a_plain_enlargement_stays_one_op_in_torch_ir():
    model = model_of([{"mode": "linear", "scales": [1, 1, 2, 2]}])
    assert "aten.__interpolate" in str(tms.compile(model).module)
