"""What `compiled.guards` holds, how it reports, and how it is saved."""

import json
import logging
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as tf
import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import torch_mlir_static as tms
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.evaluation import evaluate
from torch_mlir_static.guards.expressions import UnreadableError, parse
from torch_mlir_static.program import Port

OFFSET = 1.0


class Config:
    factor = 2

    def __init__(self):
        self.clip = 5.0
        self.unread = 0


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4, bias=False)
        self.dropout = nn.Dropout(0.5)
        self.scale = 0.5
        self.unread = "x"
        self.order = [1, 0]
        self.activation = torch.tanh
        self.config = Config()
        self.options = SimpleNamespace(shift=1)

    def forward(self, x):
        x = self.activation(self.dropout(self.linear(x))) * self.scale * self.config.factor
        x = x.clamp(max=self.config.clip) + getattr(self, "extra", 0) + self.options.shift
        return x.permute(self.order) + OFFSET


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Encoder()
        self.head = nn.Sequential(nn.ReLU())
        self.register_buffer("past", torch.tensor(2))

    def forward(self, x, double=False):
        return self.head(self.encoder(x[: self.past.item()])) * (2 if double else 1)


X = torch.ones(3, 4)


@pytest.fixture
def model():
    return Model().eval()


@pytest.fixture
def guards(model):
    return tms.compile(model, (X,)).guards


def failed(result):
    return {failure.path for failure in result.failures}


def test_one_check_names_an_attribute_a_buffer_and_a_size(model, guards):
    assert guards.check(X).ok
    model.encoder.scale = 0.25
    model.past.data.fill_(3)
    result = guards.check(torch.ones(7, 4))
    assert not result.ok
    assert {(f.guard.expression, f.expected, f.actual) for f in result.failures} == {
        ("x.size(0) == 3", 3, 7),
        ("model.encoder.scale == 0.5", 0.5, 0.25),
        ("model.past == 2", 2, 3),
    }
    assert "model.encoder.scale == 0.5: expected 0.5, found 0.25" in str(result)
    assert all(__file__ in f.guard.source for f in result.failures if f.path != "x")
    with pytest.raises(tms.GuardError, match=r"model\.past"):
        guards.enforce(X)


CHANGES = {
    "model.encoder.dropout.training": lambda m: m.encoder.dropout.train(),
    "model.encoder.scale": lambda m: delattr(m.encoder, "scale"),
    "model.encoder.order": lambda m: m.encoder.order.reverse(),
    "model.encoder.activation": lambda m: setattr(m.encoder, "activation", torch.relu),
    "model.encoder.config.clip": lambda m: setattr(m.encoder.config, "clip", 5),
    "model.encoder.config.factor": lambda m: setattr(m.encoder.config, "factor", 3),
    "model.encoder.options.shift": lambda m: setattr(m.encoder.options, "shift", 2),
    "model.encoder.extra": lambda m: setattr(m.encoder, "extra", 1),
    "model.encoder.dropout": lambda m: setattr(m.encoder, "dropout", nn.Tanh()),
    "model.head": lambda m: m.head.append(nn.Tanh()),
    "model.past": lambda m: setattr(m, "past", torch.tensor(1)),
    "model.encoder.linear.weight": lambda m: m.encoder.linear.weight.detach().mul_(2),
    "model.encoder.linear.bias": lambda m: setattr(m.encoder.linear, "bias", nn.Parameter(X[0])),
}


@pytest.mark.parametrize("path", CHANGES)
def test_a_change_fails_only_its_own_guard(model, guards, path):
    CHANGES[path](model)
    assert failed(guards.check(X)) == {path}


@pytest.mark.parametrize(
    "change",
    [
        lambda linear: setattr(linear, "weight", nn.Parameter(linear.weight.detach().clone())),
        lambda linear: setattr(linear.weight, "data", torch.zeros(2, 8)),
        lambda linear: linear.half(),
        lambda linear: linear.load_state_dict({"weight": torch.zeros(4, 4)}),
    ],
)
def test_a_weight_that_is_replaced(model, guards, change):
    change(model.encoder.linear)
    assert failed(guards.check(X)) == {"model.encoder.linear.weight"}


def test_a_global_that_forward_reads(guards, monkeypatch):
    monkeypatch.setitem(globals(), "OFFSET", 2.0)
    assert failed(guards.check(X)) == {"OFFSET"}


def test_a_model_in_a_closure(model):
    guards = tms.compile(lambda x: model(x), (X,)).guards
    model.encoder.scale = 1.0
    assert failed(guards.check(X)) == {"model.encoder.scale"}


def test_what_was_not_read_and_bookkeeping_are_not_guarded(model, guards):
    model.encoder.unread = model.encoder.config.unread = 9
    model(X)
    assert guards.check(X).ok
    assert not [guard for guard in guards if "._" in guard.path]


def test_hugging_face_config_and_eager_calls():
    model = tf.GPT2Model(tf.GPT2Config(vocab_size=9, n_embd=8, n_layer=1, n_head=2)).eval()
    ids = torch.ones(1, 3, dtype=torch.int64)
    guards = tms.compile(model, (ids,)).guards
    model(ids, output_hidden_states=True)
    assert (result := guards.check(ids)), result
    model.config.use_cache = False
    assert "model.config.use_cache" in failed(guards.check(ids))


def test_arguments(guards):
    assert guards.check(x=X, double=False).ok
    assert guards.check(X.numpy()).ok
    assert failed(guards.check(X, True)) == {"double"}
    assert failed(guards.check(X, other=1)) == {"arguments"}
    assert "expected float32, found float64" in str(guards.check(X.double()))
    assert failed(guards.check()) == failed(guards.check("text")) == {"x"}


@pytest.fixture(scope="module")
def free_guards():
    def model(x, y, scale):
        if x.size(1) > 10:
            return (x + y).reshape(-1, 4) * scale
        return x

    examples = (torch.ones(2, 12), torch.ones(2, 12), 2.0)
    pins = {"x": (2, None), "y": (2, None)}
    return tms.compile(model, examples, input_shapes=pins, static=False).guards


def test_constraints_on_free_dims(free_guards):
    def check(n, m):
        return free_guards.check(np.ones((2, n), "f"), np.ones((2, m), "f"), 2.0)

    assert check(14, 14).ok
    assert "x.size(1) > 10: expected > 10, found 8" in str(check(8, 8))
    assert "%" in str(check(13, 13))
    assert not check(12, 14).ok


arrays = st.builds(
    np.zeros,
    st.tuples(st.just(2), st.integers(9, 14)) | st.lists(st.integers(0, 3), max_size=3).map(tuple),
    st.sampled_from(["float32", "float32", "int64"]),
)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(x=arrays | st.none(), y=arrays | st.none(), scale=st.sampled_from([2.0, 2.0, 2, np.ones(2)]))
def test_the_fast_answer_and_the_report_agree(free_guards, x, y, scale):
    call = (x, x if y is None else y, scale)
    one_by_one = [guard for guard in free_guards if not guard.observe(call, {})[0]]
    assert free_guards.holds(*call) == (not one_by_one)
    assert [failure.guard for failure in free_guards.check(*call).failures] == one_by_one
    assert free_guards.holds(*call) == (
        all(a is not None and a.dtype == "float32" and a.shape == call[0].shape for a in call[:2])
        and x.shape in ((2, 12), (2, 14))
        and type(scale) is float
    )


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(paths=st.sets(st.sampled_from(sorted(CHANGES)), max_size=4))
def test_they_agree_on_the_model_too(paths):
    model = Model().eval()
    guards = tms.compile(model, (X,)).guards
    for path in (path for path in CHANGES if path in paths):
        CHANGES[path](model)
    assert guards.holds(X) == all(guard.observe((X,), {})[0] for guard in guards) == (not paths)
    assert failed(guards.check(X)) == paths


def test_a_sharded_parameter_can_be_ignored():
    entry = zoo.MODELS["vit"]
    model, inputs = entry.build().model, entry.sample()
    guards = tms.compile(model, inputs).guards
    token = model.embeddings.cls_token
    token.data = token.data.flatten()[:16].clone()

    result = guards.check(*inputs)
    assert failed(result) == {"model.embeddings.cls_token"}
    assert "expected rank 3 (1, 1, 32), found rank 1 (16,)" in str(result)
    for filter in ("*.cls_token", "*cls_token*", "cls_token", "model.embeddings"):
        assert guards.ignoring(filter).check(*inputs).ok
    filtered = guards.ignoring(lambda guard: guard.path.endswith("cls_token"))
    assert filtered.check(*inputs).ok
    assert not filtered.check(inputs[0][:, :2]).ok
    assert not guards.ignoring("token").check(*inputs).ok


def test_the_log(model, guards, caplog):
    guards.check(X)
    assert not caplog.records
    model.encoder.scale = 0.25
    with caplog.at_level(logging.DEBUG, "torch_mlir_static.guards"):
        guards.check(X)
    assert len(caplog.records) == len(guards)
    assert f"[{guards.compile_id}] PASSING x: x.size(0) == 3 (old 3, new 3)" in caplog.messages
    (failing,) = (message for message in caplog.messages if "FAILING" in message)
    assert "model.encoder.scale" in failing
    assert "(old 0.5, new 0.25)" in failing


def test_saved_guards_check_arrays_without_torch(free_guards, tmp_path):
    free_guards.save(tmp_path / "guards.json")
    script = """
import sys
import numpy as np
from torch_mlir_static import Guards
guards = Guards.load("guards.json")
good, bad = np.ones((2, 12), "f"), np.ones((2, 8), "f")
assert guards.check(good, y=good, scale=np.float64(2))
print(guards.check(bad, bad, 2.0))
assert not {"torch", "onnx", "torch_mlir"} & set(sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "TORCH_MLIR_STATIC_LOG": "guards"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "x.size(1) > 10: expected > 10, found 8" in done.stdout
    assert f"[{free_guards.compile_id}] FAILING x" in done.stderr


def test_guards_on_the_model_are_saved_as_unchecked(guards, tmp_path):
    guards.save(tmp_path / "guards.json")
    loaded = Guards.load(tmp_path / "guards.json")
    assert [guard.expression for guard in loaded] == [guard.expression for guard in guards]
    assert "model.encoder.scale" in {guard.path for guard in loaded.unchecked}
    assert "cannot be checked here" in str(loaded.check(X.numpy()))


def test_text_in_a_file_stays_text(tmp_path):
    marker = tmp_path / "ran"
    name = f"'] or open({str(marker)!r}, 'w') or kwargs['{{0}}\n"
    Guards.for_inputs([Port(name, (2,), "int64")]).save(tmp_path / "guards.json")
    loaded = Guards.load(tmp_path / "guards.json")
    assert loaded.check(**{name: np.arange(2)}).ok
    assert failed(loaded.check(np.arange(3))) == {name}
    assert not marker.exists()


def with_condition(condition):
    return lambda document: document["guards"][1].update(condition=condition)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda document: document.update(version=2), "version 2"),
        (lambda document: document.pop("format"), "format"),
        (lambda document: document.pop("guards"), "'guards' is missing"),
        (with_condition("x.size(0) == 2"), "not a condition"),
        (with_condition(["eval", "1"]), "unknown expression"),
        (with_condition(["==", 1]), "unknown expression"),
        (with_condition(["attribute", ["keyword", "x"], "__class__"]), "may not read"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, spoil, words):
    document = json.loads(Guards.for_inputs([Port("x", (2,), "int64")]).to_json())
    spoil(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(tms.InputError, match=rf"bad\.json.*{words}"):
        Guards.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-7 % 4 == 1 and not 7 // -2 > -4", True),
        ("10 - (4 - 3) * 2**3", 2),
        ("max(1, math.ceil(7 / 2), 2)", 4),
    ],
)
def test_expressions_read_and_print_as_python(text, value):
    tree = parse(text, lambda _: None)
    assert evaluate(tree) == evaluate(parse(str(tree), lambda _: None)) == value
    with pytest.raises(UnreadableError):
        parse(f"print({text})", lambda _: None)


def test_a_moved_private_field_is_an_error_not_fewer_guards(monkeypatch):
    program = torch.export.export(nn.ReLU(), (X,))
    monkeypatch.delattr(program, "_guards_code")
    with pytest.raises(tms.Error, match="_guards_code"):
        tms.compile(program)
