"""`compiled(*args)`: trees, padding, state, and what reaches the engine."""

import copy
import json
import re

import numpy as np
import onnx
import pytest
import torch
import transformers as tf
import zoo
from torch import nn
from torch.testing import assert_close

import torch_mlir_static as tms
from torch_mlir_static import cli
from torch_mlir_static.run import convention, program


def mean_of_rows():
    return onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18]> model (float[n,2] x) => (float[n,2] y)
        <int64[1] axes = {0}> { mean = ReduceMean(x, axes)  y = Sub(x, mean) }"""
    )


@torch.no_grad()
def test_it_takes_and_returns_what_the_model_does(tmp_path):
    tf.BertModel(tf.BertConfig(**{**zoo.TEXT, "num_hidden_layers": 1})).save_pretrained(tmp_path)
    model, ids = tf.BertModel.from_pretrained(tmp_path), torch.tensor([[3, 4, 5]])
    compiled = tms.compile(model, (ids,), {"output_hidden_states": True})
    found = compiled(input_ids=ids + 1, output_hidden_states=True)
    wanted = model(ids + 1, output_hidden_states=True)
    assert type(found) is type(wanted) and type(found.hidden_states) is tuple
    assert_close(dict(found), dict(wanted))
    for call, error, words in [
        (lambda: compiled(ids, output_hidden_states=False), tms.InputError, "hidden_states"),
        (lambda: compiled(ids[:, :2], output_hidden_states=True), tms.InputError, r"int64\[1,3\]"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert not re.search(r"(?<![\w)])/\w+/", compiled.guards.to_json()), "an absolute path"


@torch.no_grad()
def test_the_engine_starts_once_and_gets_the_weights_once(monkeypatch):
    sent, ask = [], program._Child.ask

    def noting(child, request, what):
        sent.append([x.shape for x in request.values()] if isinstance(request, dict) else "module")
        return ask(child, request, what)

    monkeypatch.setattr(program._Child, "ask", noting)
    model = nn.Linear(3, 5)
    compiled = tms.compile(model, torch.ones(3), external_weights=True)
    for x in torch.randn(3, 3):
        assert_close(compiled(x), model(x))
    assert sent == ["module", [(3,), (5,), (5, 3)], [(3,)], [(3,)]]


def test_it_pads_trims_and_names_the_bound():
    def function(x, mask):
        return {"weights": x.softmax(1), "total": mask.sum()}

    def inputs(n, more=1):
        return torch.randn(1, n), torch.ones(n + more)

    shapes = {"x": (1, "n"), "mask": ("n+1",)}
    compiled = tms.compile(function, inputs(3), input_shapes=shapes, max_dims={"n": 8})
    assert [port.name for port in compiled.inputs] == ["x", "mask", "sizes"]
    for args in map(inputs, (1, 5, 8)):
        assert_close(compiled(*args), function(*args))
    with pytest.raises(tms.GuardError, match=r"dim 1 of input 'x' is 9.*the bound n <= 8"):
        compiled(*inputs(9))
    with pytest.raises(tms.GuardError, match=r"'mask' is 5, but n \+ 1 is 4"):
        compiled(*inputs(3, 2))
    holds = [compiled.guards.holds(*inputs(*sizes)) for sizes in [(1,), (8,), (9,), (3, 2)]]
    assert holds == [True, True, False, False]


def test_a_size_that_depends_on_data_overflows_into_the_next_bucket():
    def function(x, counts):
        return x.repeat_interleave(counts)

    x, counts = torch.tensor([1.0, 2.0]), torch.tensor([1, 2])
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(function, (x, counts), pad=True)
    (cause,) = caught.value.report.causes
    compiled = tms.compile(function, (x, counts), max_dims={cause.name: [4, 8]})
    for times in (1, 2):
        assert_close(compiled(x, times * counts), function(x, times * counts))
    with pytest.raises(tms.GuardError, match=f"{re.escape(cause.name)} <= 8"):
        compiled(x, 3 * counts)


def test_verify_tries_the_range_with_hostile_padding(monkeypatch):
    compiled = tms.compile(mean_of_rows(), max_dims={"n": 16}, output_type="tosa")
    paddings, arguments = {}, convention.Convention.arguments

    def noting(self, *args):
        padded, sizes = found = arguments(self, *args)
        paddings[int(sizes[0])] = padded[sizes[0] :]
        return found

    monkeypatch.setattr(convention.Convention, "arguments", noting)
    assert (result := compiled.verify()).ok and result.compared, result
    assert {1, 16} < paddings.keys() and np.isnan(paddings[1]).any() and np.isinf(paddings[1]).any()


def test_verify_finds_a_module_that_reads_its_padding():
    def center(x):
        return x - x.sum(0)

    options = {"input_shapes": {0: ("n",)}, "max_dims": {"n": 4}}
    compiled = tms.compile(center, torch.randn(2), output_type="linalg", **options)
    by_zeros = tms.compile(
        lambda x, n: (center(x) * (torch.arange(4) < n), n[0] > 0, n),
        (torch.ones(4), torch.ones(1, dtype=torch.int32)),
        output_type="linalg",
    )
    object.__setattr__(compiled, "module", by_zeros.module)
    assert_close(compiled(x := torch.randn(3)), center(x))
    assert not compiled.verify().ok


def test_the_commands_take_bounds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(mean_of_rows(), "m.onnx")
    bound = ["m.onnx", "--input-shape", "x:rows,2", "--max-dim", "rows=8"]
    assert cli.main(["compile", *bound, "--guards", "g.json"]) == 0
    assert "!torch.vtensor<[8,2],f32>" in capsys.readouterr().out
    assert json.loads((tmp_path / "g.json").read_text())["version"] == 1
    guards = tms.Guards.load("g.json")
    assert [n for n in (0, 1, 8, 9) if guards.holds(np.ones((n, 2), np.float32))] == [1, 8]
    np.savez("x.npz", x=np.ones((9, 2), np.float32))
    for arguments, words in [
        (["verify", *bound, "--inputs", "x.npz"], "the bound rows <= 8"),
        (["compile", *bound[:3]], "--max-dim rows=128"),
        (["compile", *bound, "--max-dim", "row=2"], "the bounded sizes are 'rows'"),
        (["compile", *bound, "--allow-dynamic"], "do not go with"),
    ]:
        assert cli.main(arguments) == 2
        assert words in capsys.readouterr().err


class StreamingConvolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(2, 3, 3, dilation=2)
        self.register_buffer("history", torch.randn(1, 2, 4))

    def forward(self, x):
        x = torch.cat([self.history, x], 2)
        self.history.copy_(x[..., -4:])
        return self.conv(x)


class StreamingLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 4, batch_first=True)
        self.register_buffer("h", torch.zeros(1, 1, 4))
        self.register_buffer("c", torch.zeros(1, 1, 4))

    def forward(self, x):
        y, (self.h, self.c) = self.lstm(x, (self.h, self.c))
        return y


@pytest.mark.parametrize(
    ("make", "output_type"),
    [
        (StreamingConvolution, "tosa"),
        (StreamingLstm, "stablehlo"),
        *(
            pytest.param(make, output_type, marks=pytest.mark.long)
            for make, output_type in [
                (StreamingConvolution, "stablehlo"),
                (StreamingConvolution, "linalg"),
                (StreamingLstm, "tosa-1.0"),
                (StreamingLstm, "linalg"),
            ]
        ),
    ],
)
@torch.no_grad()
def test_state_is_right_over_twenty_calls_and_after_reset(make, output_type):
    model = make().eval()
    first = copy.deepcopy(model)
    compiled = tms.compile(model, torch.ones(1, 2, 3), state=True, output_type=output_type)
    for _ in range(2):
        eager = copy.deepcopy(first)
        for x in torch.randn(20, 1, 2, 3):
            assert_close(compiled(x), eager(x))
            with pytest.raises(tms.InputError):
                compiled(x[..., :2])
        compiled.reset()
    assert_close(model.state_dict(), first.state_dict(), rtol=0, atol=0)


@pytest.mark.long
@torch.no_grad()
def test_buckets_share_their_state():
    model = StreamingConvolution()
    sizes = {"input_shapes": {0: (1, 2, "t")}, "max_dims": {"t": [2, 8]}}
    compiled = tms.compile(model, torch.ones(1, 2, 3), state=True, **sizes)
    assert [port.name for port in compiled["main_t8"].inputs] == ["x", "history", "sizes"]
    for length in (1, 7, 2, 3):
        assert_close(compiled(x := torch.randn(1, 2, length)), model(x))
