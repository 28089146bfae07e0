"""Buffers that a model changes, as trailing arguments and results."""

import copy

import pytest
import torch
import transformers
from torch import nn

import torch_mlir_static as tms


class Streaming(nn.Module):
    """One buffer is written to, one replaced, and one is never read."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(2, 2, 3)
        self.register_buffer("step", torch.tensor(0))
        self.register_buffer("history", torch.zeros(1, 2, 2))
        self.register_buffer("peak", torch.tensor(0.0))

    def forward(self, x):
        x = torch.cat([self.history, x], 2)
        self.history, self.peak = x[..., -2:], x.amax()
        self.step += 1
        return self.conv(x) + self.step


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3)
        self.register_buffer("h", torch.zeros(1, 2, 3))
        self.register_buffer("c", torch.zeros(1, 2, 3))

    def forward(self, x):
        y, (self.h, c) = self.lstm(x, (self.h, self.c))
        self.c.copy_(c)
        return y


class Ring(nn.Module):
    """The first value of `slot` must not be taken for a constant."""

    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.zeros(3, 2, 4))
        self.register_buffer("slot", torch.tensor(0))

    def forward(self, x):
        scaled = x[0] * self.slot.item()
        self.rows.index_copy_(0, self.slot[None], scaled[None])
        self.slot.add_(1).remainder_(3)
        return self.rows.sum(0)


def assert_carries(compiled, model, calls):
    for _ in range(2):
        eager = copy.deepcopy(model)
        for args in calls:
            with torch.no_grad():
                torch.testing.assert_close(compiled(*args), eager(*args), atol=1e-4, rtol=1e-4)
        compiled.reset()
    assert compiled.verify()


@pytest.mark.parametrize(
    ("make", "names", "is_exported"),
    [
        (Streaming, ["history", "peak", "step"], False),
        (Streaming, ["history", "peak", "step"], True),
        (Remembering, ["c", "h"], False),
        (Ring, ["rows", "slot"], False),
    ],
)
def test_state_is_carried(make, names, is_exported):
    model, calls = make().eval(), [(torch.randn(1, 2, 4),) for _ in range(20)]
    before = copy.deepcopy(model.state_dict())
    source = torch.export.export(copy.deepcopy(model), calls[0]) if is_exported else model
    compiled = tms.compile(source, calls[0], state=True, output_type="linalg-on-tensors")
    assert list(compiled.source.main.state) == names
    assert not compiled.source.weights.keys() & set(names)
    assert_carries(compiled, model, calls)
    torch.testing.assert_close(model.state_dict(), before)


@pytest.mark.parametrize("kind", [pytest.param("GPT2", marks=pytest.mark.long), "Llama"])
def test_static_cache_of_transformers_with_a_bounded_prompt(kind):
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=20,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    decoder = transformers.AutoModelForCausalLM.from_config(config).eval()
    decoder.generation_config = transformers.GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        cache_config={"batch_size": 1, "max_cache_len": 6},
    )
    model = transformers.TorchExportableModuleWithStaticCache(decoder)
    ids, positions = torch.tensor([[3, 4, 5, 6]]), torch.arange(4)
    compiled = tms.compile(
        model,
        kwargs={"input_ids": ids, "cache_position": positions},
        input_shapes={"input_ids": (1, "n"), "cache_position": ("n",)},
        max_dims={"n": 4},
        state=True,
        output_type="stablehlo",
    )
    assert {"key_cache_0", "value_cache_0"} <= compiled.source.main.state.keys()
    steps = slice(0, 3), slice(3, 4)
    outputs = [compiled(input_ids=ids[:, at], cache_position=positions[at]) for at in steps]
    with torch.no_grad():
        expected = decoder(ids, use_cache=False).logits
    torch.testing.assert_close(torch.cat(outputs, 1), expected)


def test_without_state_a_replaced_buffer_gets_a_warning():
    with pytest.warns(UserWarning, match=r"model\.history.*state=True"):
        compiled = tms.compile(Streaming().eval(), (torch.randn(1, 2, 4),))
    assert not compiled.source.main.state


def test_state_must_keep_its_shape():
    class Growing(nn.Module):
        def __init__(self):
            super().__init__()
            self.seen = torch.zeros(1)

        def forward(self, x):
            self.seen = torch.cat([self.seen, x])
            return self.seen.sum()

    with pytest.raises(tms.InputError, match=r"seen, which is float32 \[1\], with float32 \[3\]"):
        tms.compile(Growing(), (torch.ones(2),), state=True)


def test_a_python_counter_cannot_be_state():
    class Counting(nn.Module):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return x * self.calls

    with pytest.warns(UserWarning, match=r"changes model\.calls, but only a tensor"):
        tms.compile(Counting(), (torch.ones(2),), state=True)
