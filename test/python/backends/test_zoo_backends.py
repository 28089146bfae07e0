"""Whole models are static, and right, on TOSA and StableHLO."""

import re

import pytest
import real_models
import zoo

import torch_mlir_static as tms

QUICK = {
    "upsample.legacy": "tosa",
    "segformer.legacy": "tosa",
    "longformer.legacy": "tosa",
    "llama_kv.dynamo": "stablehlo",
    "negative_mod_pad.legacy": "stablehlo",
    "upsample": "tosa",
    "constant_mask": "tosa",
    "repeat_interleave": "stablehlo",
    "swin": "stablehlo",
}


def on_both(names):
    return [
        pytest.param(name, target, marks=[] if QUICK.get(name) == target else [pytest.mark.long])
        for name in names
        for target in ("tosa", "stablehlo")
    ]


def check(model, target, **pins):
    compiled = tms.compile(model, output_type=target, **pins)
    assert not re.findall(
        r"tensor<[^>]*\?", compiled.module.operation.get_asm(large_resource_limit=0)
    )
    assert (found := compiled.verify()), found
    assert found.compared


@pytest.mark.parametrize(("stem", "target"), on_both(zoo.ONNX_FILES))
def test_onnx_file(stem, target, zoo_onnx):
    check(zoo_onnx(stem), target, args=zoo.ENTRIES[stem.split(".")[0]].sample())


@pytest.mark.parametrize(("name", "target"), on_both(n for n in zoo.ENTRIES if n != "longformer"))
def test_module(name, target):
    check(zoo.ENTRIES[name].build(), target, args=zoo.ENTRIES[name].sample())


@pytest.mark.hub
@pytest.mark.parametrize(("name", "target"), on_both(real_models.MODELS))
def test_real_model(name, target):
    model, pins = real_models.MODELS[name]()
    check(model, target, **pins)


def test_two_free_dims_on_linalg(zoo_onnx):
    compiled = tms.compile(zoo_onnx("gpt2.dynamo"), static=False, output_type="linalg-on-tensors")
    assert (found := compiled.verify(zoo.ENTRIES["gpt2"].sample(batch=3))), found
