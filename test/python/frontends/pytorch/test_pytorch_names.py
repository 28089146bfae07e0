"""The names of inputs, outputs and weights, and the structure of a call."""

from collections import namedtuple

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import torch_mlir_static as tms
from torch_mlir_static import frontends
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import literals

Pair = namedtuple("Pair", ["low", "high"])


def load(model, *args, **kwargs):
    return frontends.load(model, Request(args=args, kwargs=kwargs))


class Returning(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, pixel_values):
        return self.body(pixel_values)


@pytest.mark.parametrize("is_exported", [False, True])
@pytest.mark.parametrize(
    ("body", "names"),
    [
        (lambda x: x + 1, ["output"]),
        (lambda x: (x + 1, None, [x * 2, 3]), ["output_0", "output_2.0", "output_2.1"]),
        (lambda x: {"a, 'b'": x + 1, "é": (x * 2, x * 3)}, ["a, 'b'", "é.0", "é.1"]),
        (lambda x: Pair(x.min(), x.max()), ["low", "high"]),
    ],
)
def test_outputs_keep_their_names_and_structure(body, names, is_exported):
    model, x = Returning(body), torch.randn(3)
    entry = load(torch.export.export(model, (x,)) if is_exported else model, x).main
    assert [port.name for port in entry.inputs] == ["pixel_values"]
    assert list(entry.output_names) == names
    rebuilt = entry.trees.rebuild(entry.reference(entry.trees.flatten((), {"pixel_values": x})))
    assert repr(rebuilt) == repr(model(x))


def test_hugging_face_output_is_rebuilt_with_its_cache():
    config = transformers.GPT2Config(vocab_size=20, n_embd=8, n_layer=1, n_head=2, n_positions=8)
    model, ids = transformers.GPT2LMHeadModel(config).eval(), torch.tensor([[1, 2, 3]])
    program = load(model, ids)
    entry, expected = program.main, model(ids)
    _, cache = expected.keys()
    assert entry.output_names == ("logits", f"{cache}.layers.0.keys", f"{cache}.layers.0.values")
    assert set(program.weights) == {name for name, _ in model.named_parameters()}
    rebuilt = entry.trees.rebuild(entry.reference([ids.numpy()]))
    assert type(rebuilt) is type(expected)
    steps = [model(ids[:, :1], y[cache]).logits for y in (rebuilt, expected)]
    torch.testing.assert_close(*steps)


def test_a_call_of_another_structure_is_refused():
    x = torch.ones(2)
    trees = load(lambda batch, scale: batch["x"] * scale, {"x": x}, 2).main.trees
    assert np.array_equal(trees.flatten(({"x": x.numpy()}, 2), {})[0], x)
    for args, words in [
        (({"x": x}, 3), "scale == 2"),
        (({"y": x}, 2), "batch"),
        (({"x": [1]}, 2), "a list, not a tensor"),
    ]:
        with pytest.raises(tms.InputError, match=words):
            trees.flatten(args, {})


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.head = nn.Linear(12, 12), nn.Linear(12, 12, bias=False)
        self.head.weight = self.first.weight
        self.register_buffer('odd "name", é', torch.randn(12, 12))
        self.scale = torch.randn(12)

    def forward(self, x):
        return self.head(self.first(x)) * self.scale + getattr(self, 'odd "name", é')


def test_weights_keep_their_names():
    model = Tied()
    program = load(model, torch.randn(12))
    expected = {**model.state_dict(), "scale": model.scale}
    assert set(program.weights) == expected.keys() - {"head.weight"}
    for name, value in program.weights.items():
        assert np.array_equal(literals.to_array(value), expected[name])
    assert "dense_resource<first.weight>" in str(program.module)


def test_tied_weights_of_a_file_are_stored_once(tmp_path):
    model = nn.Sequential(nn.Linear(12, 12), nn.Linear(12, 12, bias=False))
    model[1].weight = model[0].weight
    torch.export.save(torch.export.export(model, (torch.randn(12),)), tmp_path / "m.pt2")
    assert set(load(tmp_path / "m.pt2").weights) == {"0.weight", "0.bias"}
