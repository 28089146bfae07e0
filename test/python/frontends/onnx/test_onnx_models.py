"""Whole ONNX models are static, and compute what onnxruntime computes."""

import pytest
import zoo
from onnx_models import check
from torch_mlir.tools.import_onnx.__main__ import main, parse_arguments

import torch_mlir_static as tms
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType


def sample(stem, batch):
    return [tensor.numpy() for tensor in zoo.ENTRIES[stem.split(".")[0]].sample(batch)]


@pytest.mark.parametrize(
    ("stem", "batch"),
    [
        pytest.param(stem, batch, marks=[pytest.mark.long] * (batch > 1 or "mobilevit" in stem))
        for stem in zoo.ONNX_FILES
        for batch in ([1, 3] if zoo.ENTRIES[stem.split(".")[0]].any_batch else [1])
    ],
)
def test_zoo_file_verifies_on_linalg(zoo_onnx, stem, batch):
    check(zoo_onnx(stem), *sample(stem, batch))


@pytest.mark.parametrize("stem", ["bert.legacy", "gpt2.legacy", "llama.legacy", "vit.dynamo"])
def test_with_a_free_batch_no_other_dim_is_dynamic(zoo_onnx, stem):
    inputs = sample(stem, 3)
    shapes = {index: (None, *array.shape[1:]) for index, array in enumerate(inputs)}
    compiled = tms.compile(zoo_onnx(stem), input_shapes=shapes, static=False)
    types = [TensorType.of(result) for op in ops.walk(compiled.module) for result in op.results]
    assert max(type.shape.count(None) for type in types if type) == 1
    check(zoo_onnx(stem), *inputs, input_shapes=shapes, static=False)


@pytest.mark.hub
def test_published_minilm_verifies_as_tosa():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    compiled = tms.compile(path, input_shapes={"input_ids": (1, 128)}, output_type="tosa")
    verification = compiled.verify()
    assert verification.ok and verification.compared, verification


@pytest.mark.parametrize(
    "stem", ["bert.legacy", "squeeze_batch.legacy", "repeat_interleave.legacy"]
)
def test_zoo_file_through_the_stock_importer(zoo_onnx, tmp_path, stem):
    path, imported, inputs = zoo_onnx(stem), tmp_path / "m.mlir", sample(stem, 1)
    main(parse_arguments([str(path), "-o", str(imported), "--temp-dir", str(tmp_path)]))
    expected = tms.compile(path, inputs).source.reference(inputs)
    verification = tms.compile(imported, inputs).verify(inputs, expected=expected)
    assert verification.ok and verification.compared, verification
