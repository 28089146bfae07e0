"""Weights as the last arguments, and in a `.safetensors` file."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from serving import Tied, ids, long, parsed
from torch import nn
from torch.testing import assert_close

import torch_mlir_static as tms
from torch_mlir_static import run
from torch_mlir_static.ir import writing


@pytest.mark.parametrize("output_type", ["tosa", *long("stablehlo", "linalg")])
@torch.no_grad()
def test_external_weights_can_be_replaced(output_type, tmp_path):
    model, x = Tied(), ids(1, 3)
    compiled = tms.compile(model, (x,), output_type=output_type, external_weights=True)
    compiled.save(tmp_path / "m.mlir")
    assert (tmp_path / "m.mlir").stat().st_size < 30_000
    saved = safetensors.numpy.load_file(tmp_path / "m.safetensors")
    assert_close(saved, {name: value.numpy() for name, value in model.state_dict().items()})
    assert [port.name for port in compiled.inputs] == ["ids", *sorted(saved)]
    assert_close(compiled(x), model(x), atol=1e-4, rtol=1e-4)

    for weight in model.parameters():
        weight.normal_(std=0.3)
    weights = [value for _, value in sorted(model.state_dict().items())]
    (found,) = run.execute(parsed(tmp_path / "m.mlir"), [x, *weights], output_type)
    assert_close(found, model(x).numpy(), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_external_weights_of_two_models_keep_apart(tmp_path):
    models, x = {"a": nn.Linear(2, 2), "b": nn.Linear(2, 2)}, torch.ones(2)
    both = tms.merge({k: tms.compile(m, x, external_weights=True) for k, m in models.items()})
    both.save(tmp_path / "m.mlir")
    saved = safetensors.numpy.load_file(tmp_path / "m.safetensors")
    for key, model in models.items():
        _, bias, weight = (saved.get(port.name) for port in both[key].inputs)
        assert_close((bias, weight), (model.bias.numpy(), model.weight.numpy()))


@torch.no_grad()
def test_they_follow_the_state_and_the_sizes(tmp_path):
    class Model(nn.Linear):
        def forward(self, x):
            self.calls += 1
            return super().forward(x * 2 if len(x) == 1 else x) * self.calls

    model = Model(2, 2, dtype=torch.bfloat16)
    model.register_buffer("calls", torch.tensor(0))
    x = torch.ones(3, 2, dtype=torch.bfloat16)
    sizes = {"input_shapes": {0: ("n", 2)}, "max_dims": {"n": [4, 8]}}
    compiled = tms.compile(model, x, state=True, external_weights=True, **sizes)
    names = [port.name for port in compiled["main_n4"].inputs]
    assert names == ["x", "calls", "sizes", "bias", "weight"]
    for rows in (3, 1):
        assert_close(compiled(x[:rows]), model(x[:rows]), atol=0.05, rtol=0.05)
    compiled.save(tmp_path / "m.mlirbc")
    saved = safetensors.torch.load_file(tmp_path / "m.safetensors")
    assert_close(saved, dict(model.named_parameters()))


def test_an_onnx_model_keeps_what_its_shapes_follow_from(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18]> model (float[1,2] x) => (float[?,?] y)
        <float[2,2] w = {1,2,3,4}, float[2] a = {0,0}, float[2] b = {0,0}, int64[3] cube = {1,1,2},
         float[3] scales = {1,1,2}, float[2] twice = {2,1}, float[9] unused = {1,2,3,4,5,6,7,8,9}> {
          wt = Transpose(w)  h = Gemm(x, wt, a)  r = Relu(h)  s = Add(r, b)
          c = Reshape(s, cube)  wide = Resize(c, "", scales)
          shape = Shape(x)  real = Cast<to=1>(shape)  more = Mul(real, twice)
          sizes = Cast<to=7>(more)  y = Reshape(wide, sizes)
        }"""
    )
    compiled = tms.compile(model, external_weights=True, output_type="tosa")
    assert [port.name for port in compiled.inputs] == ["x", "a", "b", "w"]
    rng, others = np.random.default_rng(0), {}
    for tensor in model.graph.initializer[:3]:
        others[tensor.name] = rng.standard_normal(tensor.dims, np.float32)
        tensor.CopyFrom(onnx.numpy_helper.from_array(others[tensor.name], tensor.name))
    x = np.ones((1, 2), np.float32)
    found = run.execute(compiled.module, [x, *(others[name] for name in "abw")], "tosa")
    assert_close(found, onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x}))


@pytest.mark.parametrize("old", [[], ["m.mlir", "m.safetensors"]])
def test_a_failed_save_leaves_both_files(old, tmp_path, monkeypatch):
    compiled = tms.compile(nn.Linear(2, 2), torch.ones(2), external_weights=True)
    for name in old:
        (tmp_path / name).write_text("old")

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    def only_the_weights(draft, target, replace=Path.replace):
        return replace(draft, target) if target.suffix == ".safetensors" else full_disk()

    for fault in [
        (writing, "in_pieces", full_disk),
        (safetensors.numpy, "save", full_disk),
        (Path, "replace", only_the_weights),
    ]:
        with monkeypatch.context() as patch, pytest.raises(tms.InputError, match="No space"):
            patch.setattr(*fault)
            compiled.save(tmp_path / "m.mlir")
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
            old, "old"
        )
    compiled.save(tmp_path / "m.mlir")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.mlir", "m.safetensors"]
