"""Lists in `dims` and `max_dims`: one function for each size, and each weight once."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
import torch
from serving import Tied, assert_near, ids, long, parsed, public, scaling, weight_bytes
from torch import nn
from torch.testing import assert_close

import torch_mlir_static as tms
from torch_mlir_static import cli, run


@pytest.mark.parametrize("output_type", ["tosa", "stablehlo", *long("torch", "linalg")])
@torch.no_grad()
def test_buckets_hold_each_weight_once(output_type, tmp_path):
    model = Tied()
    options = {"input_shapes": {0: (1, "seq")}, "dims": {"seq": [8, 1, 3]}}
    compiled = tms.compile(model, (ids(1, 5),), output_type=output_type, **options)
    assert public(compiled.module) == [*compiled] == ["main_seq1", "main_seq3", "main_seq8"]
    formats = {"m.mlirbc": 1, "m.mlir": 2}  # Text has two digits for a byte.
    for name, times in (formats | {"m.vhlo": 1} if output_type == "stablehlo" else formats).items():
        compiled.save(tmp_path / name)
        assert (tmp_path / name).stat().st_size < 1.1 * times * weight_bytes(model)

    saved = parsed(tmp_path / "m.mlir")
    assert public(saved) == [*compiled]
    (found,) = run.execute(saved, [x := ids(1, 3)], output_type, entry="main_seq3")
    assert_near(found, model(x))
    assert [compiled.guards.holds(ids(1, n)) for n in (1, 2, 3, 8)] == [True, False, True, True]
    assert not compiled["main_seq3"].guards.holds(ids(1, 8))
    with pytest.raises(tms.GuardError, match=r"none of the buckets 'main_seq1'.*'main_seq8'"):
        compiled(ids(1, 9))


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


def test_lists_are_sorted_and_mix_with_bounds():
    compiled = tms.compile(scaling(), dims={"b": [3, 1, 3]}, max_dims={"n": [8, 2]})
    assert [*compiled] == ["main_b1_n2", "main_b1_n8", "main_b3_n2", "main_b3_n8"]
    assert [port.shape for port in compiled["main_b3_n2"].inputs] == [(3, 2), (1,)]
    x = np.random.default_rng(0).random((3, 5), np.float32)
    assert_close(compiled(x), [39 * x])
    started = [name for name in compiled if compiled[name].caller._program._child]
    assert started == ["main_b3_n8"]
    for wrong in (x[:2], np.tile(x, 2)):
        assert not compiled.guards.holds(wrong)
        with pytest.raises(tms.GuardError, match="none of the buckets"):
            compiled(wrong)


def test_a_model_is_traced_once_for_all_its_buckets(capsys):
    def function(x):
        print("traced")
        return x.softmax(0) * torch.arange(x.shape[0]) / x.shape[0]

    sizes = {"input_shapes": {0: ("n",)}, "dims": {"n": range(2, 10)}}
    compiled = tms.compile(function, torch.ones(3), **sizes)
    assert len(compiled) == 8 and capsys.readouterr().out == "traced\n"
    assert [n for n in range(12) if compiled["main_n5"].guards.holds(torch.ones(n))] == [5]
    assert_close(compiled(x := torch.randn(7)), function(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: sum(x[n] * n for n in range(x.shape[0])),
        *long(
            lambda x: x.flip(0) if x.shape[0] > 3 else x.sum(0, keepdim=True),
            lambda x: x[torch.arange(x.shape[0]) % 2 == 0],
        ),
    ],
    ids=["python-loop", "branch", "constant-mask"],
)
def test_each_bucket_takes_its_own_path(function):
    sizes = {"input_shapes": {0: ("n",)}, "dims": {"n": [1, 3, 5]}}
    compiled = tms.compile(function, torch.ones(3), **sizes)
    for name, size in zip(compiled, (1, 3, 5), strict=True):
        assert [port.shape for port in compiled[name].outputs] == [function(torch.ones(size)).shape]
    assert_close(compiled(x := torch.randn(5)), function(x))


@pytest.mark.long
@pytest.mark.parametrize("name", ["gpt2", "t5_encoder", "lstm"])
def test_each_bucket_of_an_onnx_model_verifies(name, zoo_onnx):
    dims = {"batch": 1, "seq": [1, 5, 16]}
    result = tms.compile(zoo_onnx(name), dims=dims, output_type="tosa").verify()
    assert result.ok and [shape[1] for shape in result.shapes] == dims["seq"], result


def test_an_error_names_its_bucket():
    sizes = {"input_shapes": {0: ("n",)}, "dims": {"n": [2, 3, 4]}}
    with pytest.raises(tms.Error) as caught:
        tms.compile(lambda x: x.view(-1, 2), torch.ones(2), **sizes)
    assert caught.value.__notes__ == ["This is for the bucket main_n3."]


def test_an_exported_program_has_its_own_names():
    dims = ({0: torch.export.Dim("rows", max=8)},)
    program = torch.export.export(nn.Linear(2, 2), (torch.ones(3, 2),), dynamic_shapes=dims)
    compiled = tms.compile(program, dims={"rows": [1, 2, 8]})
    assert [compiled[name].outputs[0].shape for name in compiled] == [(1, 2), (2, 2), (8, 2)]
    with pytest.raises(tms.GuardError):
        tms.compile(program, dims={"rows": [2, 4, 9]})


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
