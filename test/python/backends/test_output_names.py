"""Inputs, outputs and weights keep the source's names, whatever text those are."""

import re
from urllib.parse import unquote

import consumers
import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper

import torch_mlir_static as tms
from torch_mlir_static.ir import ops

TYPES = ["tosa", "tosa-1.0", "stablehlo", "linalg-on-tensors"]
ODD = ['a,b "c"', "100%2C\\n", "画像\n"]


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = torch.nn.Linear(80, 80), torch.nn.Linear(80, 3)

    def forward(self, pixel_values):
        return {"logits": self.head(self.body(pixel_values))}


def entry_names(compiled, kind):
    listed = ops.entry_function(compiled.module).attributes["tf.entry_function"][kind].value
    return [unquote(name) for name in listed.split(",")]


def weight_names(compiled):
    named = (op for op in ops.walk(compiled.module) if "torch_static.name" in op.attributes)
    return {op.attributes["torch_static.name"].value for op in named}


@pytest.mark.parametrize("output_type", TYPES)
def test_a_module(output_type):
    model = Classifier()
    compiled = tms.compile(model, (torch.ones(1, 80),), output_type=output_type)
    assert entry_names(compiled, "inputs") == ["pixel_values"]
    assert entry_names(compiled, "outputs") == ["logits"]
    assert weight_names(compiled) == set(model.state_dict())


def odd_model():
    x, weight, y = ODD
    values = numpy_helper.from_array(np.arange(5000, dtype=np.float32), weight)
    ports = [[helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [5000])] for n in (x, y)]
    graph = helper.make_graph([helper.make_node("Add", [x, weight], [y])], "g", *ports, [values])
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])


@pytest.mark.parametrize(
    ("output_type", "suffix"),
    [("tosa-1.0", ".mlir"), ("tosa-1.0", ".tosa"), ("tosa", ".mlir"), ("stablehlo", ".vhlo")],
)
def test_odd_names_stay_text(output_type, suffix, tmp_path):
    compiled = tms.compile(odd_model(), output_type=output_type)
    assert [port.name for port in (*compiled.inputs, *compiled.outputs)] == ODD[::2]
    assert entry_names(compiled, "inputs") + entry_names(compiled, "outputs") == ODD[::2]
    assert weight_names(compiled) == {ODD[1]}

    compiled.save(path := tmp_path / f"model{suffix}")
    inputs = [np.ones(5000, np.float32)]
    if output_type == "tosa-1.0":
        assert suffix == ".tosa" or "画像".encode() in consumers.model_converter(path)
        (y,) = consumers.reference_model(path, inputs, compiled.outputs)
    else:
        (y,) = (consumers.iree if output_type == "tosa" else consumers.xla)(path, inputs)
    np.testing.assert_array_equal(y, np.arange(5000) + 1)


def test_a_flatbuffer_names_its_ports_apart(tmp_path):
    def model(pixel_values):
        return {
            "logits": -pixel_values.exp(),
            "layer_0": pixel_values,
            "pixel_values": pixel_values,
        }

    compiled = tms.compile(model, (torch.ones(2),), output_type="tosa-1.0")
    compiled.save(path := tmp_path / "model.tosa")
    names = re.findall(r'tosa.tensor_name = "(\w+)"', consumers.flatbuffer_text(path))
    assert names == ["pixel_values", "logits", "layer_0_", "pixel_values_"]
    assert compiled.verify(engine="tosa-reference")


def test_torch_ir_that_is_read_again_has_the_names_of_its_inputs(tmp_path):
    tms.compile(Classifier(), (torch.ones(1, 80),)).save(path := tmp_path / "model.mlirbc")
    assert [port.name for port in tms.compile(path).inputs] == ["pixel_values"]


@pytest.mark.parametrize(
    ("output_type", "engine"), [("tosa-1.0", "tosa-reference"), ("stablehlo", "xla")]
)
def test_ir_whose_function_is_not_called_main(output_type, engine):
    text = b"""
        func.func @forward(%image: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
          %0 = torch.aten.tan %image : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
          return %0 : !torch.vtensor<[2],f32>
        }"""
    compiled = tms.compile(text, output_type=output_type)
    assert entry_names(compiled, "inputs") == ["image"]
    x = torch.tensor([0.5, -1])
    assert compiled.verify([x], expected=[x.tan()], engine=engine)
