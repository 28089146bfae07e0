"""Inputs, outputs and weights of ONNX and IR keep their names."""

import numpy as np
import pytest
from onnx import numpy_helper
from onnx_models import converted, floats, model

from torch_mlir_static import frontends
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import literals


@pytest.mark.parametrize("name", ["head.weight", 'a "b", c> : 重み\n'])
def test_initializers_keep_their_names_in_onnx_and_in_its_ir(name):
    source = model("(float[5000] x) => (float[5000] y) { t = Mul(x, w) y = Add(t, bias) }")
    source.graph.node[0].input[1] = name
    arrays = {name: floats(5000), "bias": floats(1)}
    source.graph.initializer.extend(numpy_helper.from_array(a, n) for n, a in arrays.items())
    program = converted(source)
    assert program.weights.keys() == arrays.keys()
    for key, array in arrays.items():
        np.testing.assert_array_equal(literals.to_array(program.weights[key]), array)
    assert list(frontends.load(str(program.module).encode(), Request()).weights) == [name]


def test_a_returned_sequence_names_its_items():
    source = model(
        "(float[2] x) => (seq(float[2]) parts, float[2] y) {"
        " y = Neg(x) parts = SequenceConstruct(x, y) }"
    )
    program = converted(source)
    assert program.main.output_names == ("parts.0", "parts.1", "y")


@pytest.mark.parametrize(
    ("listed", "inputs", "outputs"),
    [
        ('inputs = "ids,mask", outputs = "logits"', ["ids", "mask"], ("logits",)),
        ('inputs = "ids", outputs = "a,b"', ["x", "y"], ()),
    ],
)
def test_ir_takes_names_from_tf_entry_function_if_they_fit(listed, inputs, outputs):
    type = "!torch.vtensor<[2],f32>"
    text = f"""func.func @main(%x: {type}, %y: {type}) -> {type}
      attributes {{tf.entry_function = {{{listed}}}}} {{ return %x : {type} }}"""
    entry = frontends.load(text.encode(), Request()).main
    assert [port.name for port in entry.inputs] == inputs
    assert entry.output_names == outputs
