"""Traces that hold for every size up to a bound, and for sizes that depend on data."""

import pytest
import torch
import transformers
from eager import Body, assert_agrees, checked
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import rnn

import torch_mlir_static as tms

LONG = pytest.mark.long
BACK_ENDS = ["tosa", *(pytest.param(x, marks=LONG) for x in ("stablehlo", "linalg-on-tensors"))]
BOUNDED = {"input_shapes": {0: (2, "n", 6)}, "max_dims": {"n": 6}, "output_type": "tosa"}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def attend(x):
    heads = x.unflatten(2, (2, 3)).transpose(1, 2)
    return F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)


def write_in_the_middle(x):
    x = x.clone()
    x[:, x.size(1) // 2] = 0
    return x


SEQUENCES = {
    "attention": lambda: Body(attend),
    "linspace": lambda: Body(lambda x: x * torch.linspace(-1, 1, len(x[0]))[:, None]),
    "pool": lambda: Body(lambda x: F.max_pool1d(x.mT, 3, 2, 1)),
    "global_pools": lambda: Body(
        lambda x: (
            F.max_pool1d(x.mT, x.size(1)),
            F.avg_pool2d(x, x.shape[1:]),
            F.max_pool2d(x, kernel_size=(x.size(1), 2)),
        )
    ),
    "write_in_the_middle": lambda: Body(write_in_the_middle),
    "gru": lambda: Body(lambda gru, x: gru(x), nn.GRU(6, 3, batch_first=True)),
    "sorted_half": lambda: Body(
        lambda x: x.take_along_dim(x[..., :1].argsort(1), 1)[:, round(x.size(1) / 2) :].sum(1)
    ),
    "diagonal": lambda: Body(lambda x: (x[0] @ x[1].T).fill_diagonal_(0)),
    "branch": lambda: Body(lambda x: x[:, 1:].mean(1) if x.size(1) > 2 else x.sum(1)),
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_module_is_right_from_size_one(name):
    model = SEQUENCES[name]()
    compiled = tms.compile(model, (torch.ones(2, 4, 6),), **BOUNDED)
    for size in range(1, 7):
        assert_agrees(compiled, model, torch.randn(2, size, 6))


class Ring(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.zeros(2, 4, 3))
        self.register_buffer("at", torch.tensor(0))

    def forward(self, x):
        self.rows[:, self.at - 2] = x
        self.rows[..., self.at, 0] = 7
        self.rows[1, None, self.at :] = -x[0]
        self.at.copy_((self.at + 1) % 4)
        return self.rows.cumsum(1), self.rows[:, self.at].sum()


@pytest.mark.parametrize("output_type", BACK_ENDS)
def test_a_buffer_is_written_at_a_place_that_is_state(output_type):
    model = Ring()
    compiled = tms.compile(model, torch.ones(2, 3), state=True, output_type=output_type)
    for x in torch.randn(6, 2, 3):
        torch.testing.assert_close(compiled(x), model(x))


def test_an_exported_program_is_right_from_size_one():
    model, example = Body(attend), (torch.ones(2, 4, 6),)
    dynamic = (({1: torch.export.Dim.AUTO},),)
    compiled = tms.compile(torch.export.export(model, example, dynamic_shapes=dynamic), **BOUNDED)
    for size in 1, 2, 6:
        assert_agrees(compiled, model, torch.randn(2, size, 6))


def test_attention_is_traced_once_for_all_sizes(capsys):
    def model(x):
        print("traced")
        return attend(x)

    tms.compile(model, (torch.ones(2, 4, 6),), **BOUNDED)
    assert capsys.readouterr().out == "traced\n"


def test_the_least_size_is_the_models():
    compiled = tms.compile(lambda x: x.topk(3, 1).values, (torch.ones(2, 4, 6),), **BOUNDED)
    assert compiled.source.main.bounds["n"].least == 3
    with pytest.raises(tms.Error):
        compiled(torch.ones(2, 2, 6))


def test_a_python_loop_over_a_bounded_size_is_refused():
    def model(x):
        return sum(x[:, step] for step in range(x.size(1)))

    with pytest.raises(tms.InputError, match=r"(?s)must be a plain number.*range\(x\.size\(1\)\)"):
        tms.compile(model, (torch.ones(2, 4, 6),), **BOUNDED)


def test_a_function_that_fixes_a_bounded_size_is_named():
    with pytest.raises(tms.InputError, match="PyTorch can trace vander only at a fixed size"):
        tms.compile(lambda x: torch.vander(x[0, :, 0]), (torch.ones(2, 4, 6),), **BOUNDED)


@LONG
def test_kron_and_cov_take_a_bounded_size():
    def model(x):
        rows = x[0]
        return torch.kron(rows, x[1, 0]), torch.kron(x[:, 0], rows), rows.T.cov(), rows.T.corrcoef()

    compiled = tms.compile(model, (torch.ones(2, 4, 6),), **BOUNDED)
    for size in 2, 5:
        assert_agrees(compiled, model, torch.randn(2, size, 6))


def masked_copy():
    keep = torch.rand(4, 5) > 0.4

    def model(x):
        out = torch.full_like(x, -1.0)
        out[keep] = x[keep]
        return out

    return model, lambda: (torch.randn(4, 5),)


def picked_rows():
    def update(attention, tracks, alive):
        picked, out = tracks[alive], tracks.clone()
        out[alive] = picked + attention(picked, picked, picked, need_weights=False)[0]
        return out

    model = Body(update, nn.MultiheadAttention(8, 2, batch_first=True))
    return model, lambda: (torch.randn(5, 3, 8), torch.randperm(5) <= torch.randint(5, ()))


def packed_lstm():
    def run(lstm, x, lengths):
        packed = rnn.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        return rnn.pad_packed_sequence(lstm(packed)[0], True, total_length=x.shape[1])[0]

    model = Body(run, nn.LSTM(4, 6, batch_first=True))
    return model, lambda: (torch.randn(2, 4, 4), torch.randint(1, 5, (2,)))


def greedy_loop():
    def decode(table, token):
        def advance(step, token, out):
            token = table(token).argmax(-1)
            return step + 1, token, torch.where(torch.arange(6) == step, token, out)

        start = torch.tensor(0), token, torch.zeros(6, dtype=torch.int64)
        return torch.while_loop(lambda n, token, _: (n < 6) & (token != 0).all(), advance, start)[2]

    return Body(decode, nn.Embedding(9, 9).requires_grad_(False)), lambda: (torch.randint(9, (1,)),)


def mixtral():
    sizes = {"vocab_size": 20, "hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "num_local_experts": 4}
    net = transformers.MixtralModel(
        transformers.MixtralConfig(**sizes, **heads, initializer_range=0.2)
    )
    model = Body(lambda net, ids: net(ids, use_cache=False).last_hidden_state, net)
    return model, lambda: (torch.randint(20, (1, 6)),)


def sorted_experts():
    def route(gate, first, second, x):
        choice = gate(x).topk(1).indices.flatten()
        order = choice.argsort(stable=True)
        rows = x[order].split(torch.bincount(choice, minlength=2).tolist())
        return torch.cat([first(rows[0]), second(rows[1])])[order.argsort()]

    model = Body(route, nn.Linear(5, 2), nn.Linear(5, 5), nn.Linear(5, 5))
    return model, lambda: (torch.randn(8, 5),)


def of_picked_rows(norm, x, labels):
    keep = x[:, 0] > 0
    rows = x[keep]
    loss = F.cross_entropy(rows, labels[keep]) + F.mse_loss(rows, x.sin()[keep])
    steps = (rows.roll(1, 0) * rows).sum(0) + rows.diff(dim=0).abs().sum(0)
    return loss, steps, norm(rows).sum(0) / len(x[x < 9]), torch.cdist(rows, x).sum(0)


def test_shortcuts_for_empty_tensors_are_no_branches():
    model, labels = Body(of_picked_rows, nn.BatchNorm1d(3)), torch.tensor([0, 2, 1, 1])
    x = torch.rand(4, 3) + 0.1
    compiled = checked(model, x, labels)
    for kept in 0, 1, 3:
        assert_agrees(compiled, model, x * (kept - 0.5 - torch.arange(4))[:, None], labels)


@pytest.mark.parametrize("output_type", BACK_ENDS)
@pytest.mark.parametrize(
    "build", [masked_copy, picked_rows, packed_lstm, greedy_loop, mixtral, sorted_experts]
)
def test_inner_sizes_need_no_option(build, output_type):
    model, sample = build()
    args = sample()
    compiled = checked(model, *args, output_type=output_type)
    assert (len(compiled.inputs), len(compiled.outputs)) == (len(args), 1)
    for _ in range(3):
        assert_agrees(compiled, model, *sample())
