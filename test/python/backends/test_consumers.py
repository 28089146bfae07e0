"""Whole models, from the saved file, in the real tools."""

import consumers
import numpy as np
import pytest
import real_models
import torch
import zoo

import torch_mlir_static as tms
from torch_mlir_static.ir import ops

TOOLS = {"reference": "tosa-1.0", "xla": "stablehlo", "iree": "tosa"}
MODELS = [*(name for name in zoo.ENTRIES if name != "longformer"), *zoo.ONNX_FILES]
QUICK = {
    "reference": {"gpt2", "llama_kv.dynamo", "segformer.legacy"},
    "xla": {"bert", "convnext.legacy"},
    "iree": {"llama", "lstm.legacy"},
}


def check(tool, model, folder, suffix=".mlir", **pins):
    compiled = tms.compile(model, output_type=TOOLS[tool], **pins)
    names = {op.name.partition(".")[0] for op in ops.walk(compiled.module)}
    assert names == {"builtin", "func", TOOLS[tool].partition("-")[0]}
    assert "f64>" not in compiled.module.operation.get_asm(
        large_elements_limit=1, large_resource_limit=0
    )

    compiled.save(path := folder / f"model{suffix}")
    inputs = consumers.as_ports(compiled.source.examples, compiled.inputs)
    if tool == "reference":
        if suffix != ".tosa":  # A flatbuffer has no `tf.entry_function`.
            assert compiled.inputs[0].name.encode() in consumers.model_converter(path)
        outputs = consumers.reference_model(path, inputs, compiled.outputs)
    else:
        outputs = getattr(consumers, tool)(path, inputs)
    expected = compiled.source.reference(compiled.source.examples)
    for actual, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        pytest.param(name, tool, marks=[] if name in QUICK[tool] else [pytest.mark.long])
        for name in MODELS
        for tool in TOOLS
    ],
)
def test_zoo(name, tool, zoo_onnx, tmp_path):
    entry = zoo.ENTRIES[name.split(".")[0]]
    check(tool, zoo_onnx(name) if "." in name else entry.build(), tmp_path, args=entry.sample())


@pytest.mark.parametrize(
    ("tool", "suffix"),
    [("reference", ".tosa"), ("reference", ".mlirbc"), ("xla", ".vhlo"), ("xla", ".mlirbc")],
)
def test_the_other_formats(tool, suffix, zoo_onnx, tmp_path):
    check(tool, zoo_onnx("vit"), tmp_path, suffix, args=zoo.ENTRIES["vit"].sample())


@pytest.mark.long
@pytest.mark.hub
@pytest.mark.parametrize("as_onnx", [False, True])
@pytest.mark.parametrize("tool", TOOLS)
def test_minilm(tool, as_onnx, tmp_path):
    model, pins = real_models.minilm(as_onnx)
    check(tool, model, tmp_path, **pins)


@pytest.mark.long
def test_iree_takes_a_scatter_of_int64():
    x, places = torch.arange(4096) * (2**40 - 3) - 2**50, torch.randperm(4096)
    compiled = tms.compile(lambda x, i: x.scatter(0, i, -x), (x, places), output_type="tosa")
    assert "tosa.scatter" in str(compiled.module)
    assert (result := compiled.verify(engine="iree")), result


def test_iree_takes_a_gather_of_int64():
    inputs = torch.tensor([-1, 2**40 + 2**31 + 5, -(2**62) - 7, 2**31]), torch.tensor([3, 1, 2, 0])
    compiled = tms.compile(lambda x, places: x.gather(0, places), inputs, output_type="tosa")
    assert (result := compiled.verify(engine="iree")), result
