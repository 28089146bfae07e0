"""The `torch.compile` back end, and Dynamo's guards in our form."""

import logging

import pytest
import torch
import zoo
from torch import nn
from torch.testing import assert_close

from torch_mlir_static import InputError, LoweringError
from torch_mlir_static.dynamo import dynamo_guards
from torch_mlir_static.run import RunError, program


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()
    torch.manual_seed(0)
    yield
    torch.compiler.reset()


@pytest.fixture
def compilations(caplog):
    """Gives the reason logged for each static module so far."""
    caplog.set_level(logging.INFO, "torch_mlir_static.guards")
    return lambda: [line for line in caplog.messages if "compiling a static module" in line]


def compiled(model, **options):
    return torch.compile(model, backend="torch_mlir_static", options={"engine": "llvm", **options})


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 3)
        self.mode = "plain"
        self.factors = {"a": 2}

    def forward(self, x):
        y = self.linear(x) if self.mode == "plain" else -self.linear(x)
        for factor in self.factors.values():
            y = y * factor
        return y + 1 if x.size(0) < 10 else y


@torch.no_grad()
def test_bert_matches_eager_at_two_batch_sizes():
    entry = zoo.MODELS["bert"]
    model = entry.build()
    fast = compiled(model)
    for batch in (1, 3):
        assert_close(fast(*entry.sample(batch)), model(*entry.sample(batch)), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_follows_weight_updates_without_compiling_again(compilations):
    model, x = Scaled(), torch.randn(2, 4)
    fast = torch.compile(model, backend="torch_mlir_static")
    assert_close(fast(x), model(x))
    model.linear.weight.data.mul_(3)
    model.linear.bias = nn.Parameter(torch.ones(3))
    assert_close(fast(x), model(x))
    assert len(compilations()) == 1


@torch.no_grad()
def test_a_weight_is_sent_once_for_each_change(monkeypatch):
    sent, ask = [], program._Child.ask

    def noting(child, request, what):
        sent.extend(x.shape for x in (request.values() if isinstance(request, dict) else ()))
        return ask(child, request, what)

    monkeypatch.setattr(program._Child, "ask", noting)
    model, x = Scaled(), torch.randn(2, 4)
    weight, fast = model.linear.weight, compiled(model)

    def sendings(change=lambda: None):
        sent.clear()
        change()
        for _ in range(3):
            assert_close(fast(x), model(x))
        return sent.count(weight.shape)

    assert [sendings(), sendings()] == [1, 0]
    assert sendings(lambda: weight.data[1, 2].add_(1)) == 1
    assert sendings(lambda: setattr(weight, "data", torch.randn(3, 4))) == 1
    assert sendings(lambda: weight.detach().numpy().fill(2)) == 1
    view = weight.detach().numpy()
    assert [sendings(), sendings(lambda: view.fill(3))] == [3, 3]
    weight.data = torch.from_numpy(view := view.copy())
    assert [sendings(), sendings(lambda: view.fill(4))] == [3, 3]


@torch.no_grad()
def test_each_specialization_logs_all_its_reasons(compilations):
    model = Scaled()
    fast = compiled(model)
    fast(torch.randn(2, 4))
    model.mode = "negated"
    for batch in (3, 5, 3, 12):
        x = torch.randn(batch, 4)
        assert_close(fast(x), model(x))
    first, retraced, resized, branched = compilations()
    assert "first call" in first
    assert "x.size(0) == 2: expected 2, found 3" in retraced
    assert "self.mode == 'plain': expected 'plain', found 'negated'" in retraced
    assert resized.count("x.size(0) == 3: expected 3, found 5") == 1
    assert "x.size(0) <= 9: expected <= 9, found 12" in branched


def test_writes_views_numbers_and_graph_breaks():
    def function(x, scale):
        x.add_(1)
        y = (x * scale).t()
        torch._dynamo.graph_break()
        return y.t().view(-1) > 2, x[0], x.size(0) + 1, y.to(torch.bfloat16)

    fast = compiled(function)
    for scale in (2.0, 3.0):
        ours, theirs = torch.arange(6.0).view(2, 3), torch.arange(6.0).view(2, 3)
        outputs = fast(ours, scale)
        assert_close(outputs, function(theirs, scale), check_stride=True)
        assert_close(ours, theirs)
        assert outputs[1].data_ptr() == ours.data_ptr()


def test_constants_strided_inputs_and_no_inputs():
    def function(x):
        return x.t().view(-1) * torch.tensor([1.0, 2, 3, 4, 5, 6])

    x = torch.randn(2, 3).t()
    assert_close(compiled(function)(x), function(x))
    assert compiled(lambda: torch.arange(3) * 2)().tolist() == [0, 2, 4]


def test_index_out_of_range_is_an_error():
    with pytest.raises(RunError, match="index"):
        compiled(nn.Embedding(3, 2))(torch.tensor([5]))


def test_runs_with_gradients_on_but_refuses_to_train():
    model, x = Scaled(), torch.randn(2, 4)
    output = compiled(model, output_type="tosa")(x)
    assert_close(output, model(x))
    with pytest.raises(InputError, match="for inference"):
        output.sum().backward()


def test_unknown_option():
    with pytest.raises(Exception, match="unknown option 'speed'"):
        compiled(Scaled(), speed=3)(torch.randn(2, 4))


def test_dynamo_guards_read_like_ours():
    fast = torch.compile(Scaled(), backend="eager")
    with pytest.raises(InputError, match="call it first"):
        dynamo_guards(fast)
    for batch in (2, 3):
        fast(torch.randn(batch, 4))
    static, dynamic = ({g.expression: g for g in guards} for guards in dynamo_guards(fast))
    assert static["x.size(0) == 2"].kind == "input"
    assert static["self.linear.weight.size(1) == 4"].path == "self.linear.weight"
    assert static["self.factors['a'] == 2"].kind == "attribute"
    assert "test_dynamo.py:" in static["self.mode == 'plain'"].source
    assert "x.size(0) == 2" not in dynamic
    assert any("x.size(0) <= 9" in expression for expression in dynamic)
    assert not any("_dynamo_" in expression or "L['" in expression for expression in static)


def test_dynamo_guards_of_functions_and_of_torchs_own_modules():
    offset = 1

    def function(x):
        y = x[:1] + offset
        torch._dynamo.graph_break()
        return y * 2

    callables = [function, nn.Linear(3, 2), nn.LayerNorm(3)]
    callables = [torch.compile(each, backend="eager") for each in callables]
    for each in callables:
        each(torch.ones(3))
    (before, after), (linear,), (norm,) = map(dynamo_guards, callables)
    assert "offset == 1" in str(before)
    assert "y.size(0) == 1" in str(after)
    assert "fn.weight.size(0) == 2" in str(linear)
    assert "fn.eps" in str(norm)


def write_then_read(a, b):
    a.add_(1)
    return b * 2


def test_a_write_shows_in_an_input_that_shares_its_memory():
    fast = compiled(write_then_read)
    for start in (3, 0, 1):
        ours, eagers = torch.zeros(6), torch.zeros(6)
        other = torch.zeros(3) if start == 3 else ours[start : start + 3]
        assert_close(fast(ours[:3], other), write_then_read(eagers[:3], eagers[start:][:3]))
        assert_close(ours, eagers)


TRACES_SHARING_IN_INFERENCE_MODE = torch.__version__ >= (2, 14)


@pytest.mark.skipif(not TRACES_SHARING_IN_INFERENCE_MODE, reason="it is refused")
@torch.inference_mode()
def test_such_a_write_shows_in_inference_mode():
    test_a_write_shows_in_an_input_that_shares_its_memory()


@pytest.mark.skipif(TRACES_SHARING_IN_INFERENCE_MODE, reason="it works")
@torch.inference_mode()
def test_such_a_write_is_refused_in_inference_mode():
    x = torch.zeros(6)
    with pytest.raises(InputError, match=r"share memory.*torch\.no_grad"):
        compiled(write_then_read)(x[:3], x[1:4])


def test_views_of_one_tensor_share_a_module_if_nothing_is_written(compilations):
    fast, x = compiled(lambda a, b: a - b), torch.randn(3, 2)
    for row in range(2):
        assert_close(fast(x[row], x[row + 1]), x[row] - x[row + 1])
    assert len(compilations()) == 1


def test_outputs_without_elements():
    fast = compiled(lambda x: x.reshape(-1) + 1)
    assert fast(torch.ones(0, 4)).shape == (0,)


@pytest.mark.parametrize("norm_first", [False, True])
@torch.no_grad()
def test_the_fused_transformer_ops_of_inference(norm_first):
    options = {"batch_first": True, "norm_first": norm_first}
    layer = nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu" if norm_first else "relu", **options)
    layer, x = layer.eval(), torch.randn(3, 5, 8)
    padding, future = torch.arange(5) >= torch.tensor([[5], [3], [4]]), torch.ones(5, 5).triu(1) > 0

    def forms(x):
        attended = layer.self_attn(x, x, x, key_padding_mask=padding)
        return layer(x), layer(x, future), layer(x, future, padding), *attended

    assert_close(compiled(forms)(x), forms(x))


def test_an_op_that_is_lacking_has_the_users_line():
    def angle(x):
        return x.igamma(x)

    line = angle.__code__.co_firstlineno + 1
    with pytest.raises(LoweringError, match=f"test_dynamo.py:{line}"):
        compiled(angle, output_type="tosa")(torch.zeros(2))
