"""What ONNX has beside tensors of numbers gets a plain refusal, which names the cause."""

import onnx
import onnx_nodes
import pytest

import torch_mlir_static as tms

ML, TRAINING = '"ai.onnx.ml" : 3', '"ai.onnx.preview.training" : 1'
CAUSES = {
    "strings": "string",
    "sequence": "sequence",
    "ai.onnx.ml": "ai.onnx.ml|strings",
    "training": "train",
}


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ("(string[n] x) => (bool[n] y) { y = Equal(x, x) }", "input 'x' holds strings"),
        ("(float[2] x) => (string[2] y) { y = Cast<to=8>(x) }", "output 'y' holds strings"),
        ("(float[2] x) => (float[2] y) { t = Cast<to=8>(x) y = Cast<to=1>(t) }", "strings"),
        ("(seq(float[2]) x) => (int64 y) { y = SequenceLength(x) }", "input 'x' is a sequence"),
        ("(float[n,2] x) => (float[n,2] y) { y = ai.onnx.ml.Binarizer(x) }", "machine learning"),
        (
            "(float r, int64 t, float[n] x) => (float[n] y, float[n] z)"
            "{ y, z = ai.onnx.preview.training.Adagrad(r, t, x, x, x) }",
            "training operators",
        ),
    ],
)
def test_a_plain_refusal(graph, cause):
    head = f'<ir_version: 9, opset_import: ["" : 19, {ML}, {TRAINING}]> g '
    with pytest.raises(tms.LoweringError, match=cause):
        tms.compile(onnx.parser.parse_model(head + graph), output_type="tosa")


@pytest.mark.long
def test_the_node_tests_that_the_sweep_leaves_out():
    refused = set()
    for case in onnx_nodes.all_cases():
        if (kind := onnx_nodes.why_left_out(case)) in CAUSES:
            try:
                tms.compile(case.model, output_type="tosa")  # It may give a sequence item by item.
            except tms.LoweringError as error:
                assert any(word in str(error) for word in CAUSES[kind].split("|")), case.name
                refused.add(kind)
    assert refused == set(CAUSES)
