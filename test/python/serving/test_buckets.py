"""Buckets, `merge` and external weights: several functions, and each weight once."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
import torch
from torch import nn
from torch.testing import assert_close
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static import cli, run
from torch_mlir_static.ir import ops, writing
from torch_mlir_static.run.engines.prepare import new_context

OUTPUT_TYPES = ["torch", "linalg-on-tensors", "tosa", "stablehlo"]


class Tied(nn.Module):
    """Its table is used as it is and transposed, and its layers are of all sizes."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(2000, 64)
        self.layers = nn.Sequential(nn.Linear(64, 64), nn.LayerNorm(64), nn.LayerNorm(64))

    def forward(self, ids):
        return self.layers(self.table(ids)) @ self.table.weight.T


def ids(*shape):
    return torch.randint(0, 2000, shape)


def weight_bytes(model):
    return sum(weight.nbytes for weight in model.parameters())


def public(module):
    functions = ops.functions(module)
    return [ops.symbol(f) for f in functions if "sym_visibility" not in f.attributes]


def scaling(signature="(float[b,n] x) => (float[b,n] y)"):
    weights = ",".join(f"{n}.0" for n in range(40))
    return onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 18]> model {signature}
        <float[40] w = {{{weights}}}> {{ s = ReduceMax(w)  y = Mul(x, s) }}"""
    )


@pytest.mark.parametrize("output_type", OUTPUT_TYPES)
@torch.no_grad()
def test_buckets_hold_each_weight_once(output_type, tmp_path):
    model = Tied()
    options = {"input_shapes": {0: (1, "seq")}, "dims": {"seq": [8, 1, 3]}}
    compiled = tms.compile(model, (ids(1, 5),), output_type=output_type, **options)
    assert public(compiled.module) == [*compiled] == ["main_seq1", "main_seq3", "main_seq8"]
    for name, times in (("m.mlirbc", 1), ("m.mlir", 2)):  # Text has two digits for a byte.
        compiled.save(tmp_path / name)
        assert (tmp_path / name).stat().st_size < 1.1 * times * weight_bytes(model)

    saved = parsed(tmp_path / "m.mlir")
    assert public(saved) == [*compiled]
    assert_close(compiled(x := ids(1, 3)), model(x), atol=1e-4, rtol=1e-4)
    assert [compiled.guards.holds(ids(1, n)) for n in (1, 2, 3, 8)] == [True, False, True, True]
    assert not compiled["main_seq3"].guards.holds(ids(1, 8))
    with pytest.raises(tms.GuardError, match=r"none of the buckets 'main_seq1'.*'main_seq8'"):
        compiled(ids(1, 9))


def parsed(path):
    return ir.Module.parseFile(str(path), new_context())


def test_lists_make_their_product_and_verify_covers_each():
    examples = (np.ones((5, 5), np.float32),)
    compiled = tms.compile(scaling(), examples, dims={"b": (1, 2), "n": np.array([4])})
    assert [*compiled] == ["main_b1_n4", "main_b2_n4"]
    result = compiled.verify()
    assert result.ok and result.shapes == ((1, 4), (2, 4)), result
    assert compiled.verify(np.ones((2, 4), np.float32)).shapes == ((2, 4),)
    with pytest.raises(tms.InputError, match=r"compiled\['main_b1_n4'\].inputs"):
        _ = compiled.inputs


@pytest.mark.parametrize(
    ("dims", "words"),
    [
        ({"n": []}, "list of sizes is empty"),
        ({"n": [1, 2.5]}, "whole number"),
        ({"n": range(10**12)}, "limit of 256"),
        ({"n": range(20), "b": range(20)}, "400 buckets"),
    ],
)
def test_bad_lists(dims, words):
    with pytest.raises(tms.InputError, match=words):
        tms.compile(scaling(), dims=dims)


@torch.no_grad()
def test_merge_stores_equal_weights_once(tmp_path):
    model, other = Tied(), nn.Linear(3, 40)
    sizes = {"input_shapes": {0: (1, "seq")}, "dims": {"seq": [4, 8]}}
    entries = {
        "prefill": tms.compile(model, (ids(1, 4),), output_type="stablehlo", **sizes),
        "decode": tms.compile(nn.Sequential(model), (ids(1, 1),), output_type="stablehlo"),
        'a "b"': tms.compile(other, (torch.ones(3),), output_type="stablehlo"),
    }
    before = str(entries["decode"].module)
    both = tms.merge(entries)
    assert str(entries["decode"].module) == before
    assert public(both.module) == ["prefill_seq4", "prefill_seq8", "decode", 'a "b"']
    both.save(tmp_path / "m.mlirbc")
    assert (tmp_path / "m.mlirbc").stat().st_size < 1.1 * weight_bytes(model)
    assert_close(both["prefill"](x := ids(1, 8)), model(x), atol=1e-4, rtol=1e-4)
    assert both['a "b"'].verify().ok and not both["decode"].report.causes
    assert both["decode"].guards.holds(ids(1, 1)) and not both["decode"].guards.holds(x)
    for use in (lambda: both(x), lambda: both["encode"]):
        with pytest.raises(tms.InputError, match="'prefill', 'decode'"):
            use()


def test_what_merge_refuses():
    one, other = (tms.compile(scaling(), dims={"b": 1, "n": n}) for n in (2, [2]))
    tosa = tms.compile(scaling(), dims={"b": 1, "n": 2}, output_type="tosa")
    for entries, words in [
        ({}, "by name"),
        ([one], "by name"),
        ({"": one}, "not empty"),
        ({"a": one.module}, "pass a result of compile"),
        ({"a": one, "b": tosa}, "'a' is torch, 'b' is tosa"),
        ({"a": other, "a_n2": one}, "two entry points would have the name 'a_n2'"),
        ({"a": tms.merge({"a": one})}, "merged already"),
    ]:
        with pytest.raises(tms.InputError, match=words):
            tms.merge(entries)


@pytest.mark.parametrize("output_type", OUTPUT_TYPES[1:])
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


def test_a_failed_save_leaves_both_files(tmp_path, monkeypatch):
    compiled = tms.compile(nn.Linear(2, 2), torch.ones(2), external_weights=True)
    for name in ("m.mlir", "m.safetensors"):
        (tmp_path / name).write_text("old")

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    for owner, name in ((writing, "_write"), (safetensors.numpy, "save")):
        with monkeypatch.context() as patch, pytest.raises(tms.InputError, match="No space"):
            patch.setattr(owner, name, full_disk)
            compiled.save(tmp_path / "m.mlir")
        assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(scaling(), "m.onnx")

    def command(line):
        return cli.main(shlex.split(line)), capsys.readouterr().err

    sizes = "m.onnx --dim b=1 --dim 'n=[2, 4]'"
    assert command(f"compile {sizes} -o o.mlir --guards g.json --external-weights -q") == (0, "")
    assert "@main_n2(" in Path("o.mlir").read_text() and "@main_n4(" in Path("o.mlir").read_text()
    assert [*safetensors.numpy.load_file("o.safetensors")] == ["w"]
    guards = tms.Guards.load("g.json")
    assert [n for n in range(5) if guards.holds(np.ones((1, n), np.float32))] == [2, 4]
    assert command(f"explain {sizes}")[0] == 0
    for line, words in [
        ("--external-weights", "needs -o"),
        ("--external-weights -o o.safetensors", "another suffix"),
        ("--external-weights -o o.mlir --guards o.safetensors", "would overwrite"),
        ("--dim b=1,,2", "seq=32,128"),
    ]:
        status, error = command(f"compile {sizes} {line}")
        assert status == 2 and words in error
