"""A Python loop over the positions that data picks, as over the experts that got a token."""

from itertools import product

import pytest
import torch
import transformers
from eager import Body, assert_agrees, checked

import torch_mlir_static as tms

X = torch.tensor([1.0, -2.0, 4.0])
SIGNS = [torch.tensor(signs) for signs in product((1, -1), repeat=3)]
LONG = pytest.mark.long


def updating(x):
    out, total, scales = x.clone(), x.sum(), {f"at {n}": n + 2.0 for n in range(3)}
    tail = out[1:]
    for place in (x > 0).nonzero():
        if place[0] == 1:
            continue
        scale = scales[f"at {place[0]}"]
        out[place] += scale
        tail.mul_(out[0])
        total = total * scale + out.reshape(1, 3).sum()
    return out, total


def nested(x):
    total = x[0]
    for row, column in (x[:2, None] * x[1:] > 0).nonzero():
        for place in torch.where(x[:2] > 0)[0]:
            total = total * 0.5 + x[row] - x[column] * x[place]
    return total


def over_distinct_choices(x):
    choices, out = torch.stack([x, -x, x * 0 + 1.5]).argmax(0), torch.zeros(3)
    for choice in choices.unique():
        out += (choices == choice) * choice + 1
    return out


@pytest.mark.parametrize(
    "model", [updating, *(pytest.param(f, marks=LONG) for f in (nested, over_distinct_choices))]
)
def test_only_the_picked_turns_count(model):
    compiled = checked(model, X)
    for signs in SIGNS:
        assert_agrees(compiled, model, X * signs)


@pytest.mark.parametrize(
    "output_type",
    ["tosa", *(pytest.param(t, marks=LONG) for t in ("stablehlo", "linalg-on-tensors"))],
)
def test_the_eager_loop_over_experts(output_type):
    sizes = {"hidden_size": 8, "intermediate_size": 4, "num_attention_heads": 2}
    config = transformers.MixtralConfig(
        **sizes, num_local_experts=3, experts_implementation="eager"
    )
    block = transformers.models.mixtral.modeling_mixtral.MixtralSparseMoeBlock(config)
    for weight in block.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    model = Body(lambda block, x: block(x), block)
    compiled = checked(model, torch.randn(1, 3, 8), output_type=output_type)
    assert_agrees(compiled, model, torch.randn(1, 1, 8).repeat(1, 3, 1))  # One expert gets nothing.


def counting(x):
    count = 0
    for _ in (x > 0).nonzero():
        count += 1
    return x * count


def noting(x):
    found = None
    for place in (x > 0).nonzero():
        found = place
    return x if found is None else -x


def appending(x):
    seen = {"places": []}
    for place in (x > 0).nonzero():
        seen["places"].append(int(place))
    return x * len(seen["places"])


def keeping_the_last(x):
    for place in (x > 0).nonzero():
        last = x[place]
    return last


def breaking(x):
    for place in (x > 0).nonzero():
        x = x + place
        break
    return x


def enumerating(x):
    for turn, place in enumerate((x > 0).nonzero()):
        x = x + turn * place
    return x


def descending(x):
    for place in (x > 0).nonzero().flip(0):
        x = x * 2 + place
    return x


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (counting, "assigns to count"),
        (noting, "assigns to found"),
        (appending, "changes a Python object"),
        (keeping_the_last, "keeps a tensor"),
        (breaking, "is left early"),
        (enumerating, "Python needs a value"),
        (descending, "Python needs a value"),
    ],
)
def test_a_loop_that_leaves_more_behind_is_refused(model, words):
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(model, (X,))
    (cause,) = caught.value.report.causes
    assert words in cause.reason and ".nonzero()" in cause.source_line
