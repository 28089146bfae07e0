"""A Python loop over the positions that data picks, as over the experts that got a token."""

import itertools

import numpy as np
import pytest
import torch
import transformers
from eager import Body, assert_agrees, checked

import torch_mlir_static as tms

X = torch.tensor([1.0, -2.0, 4.0])
SIGNS = [torch.tensor(signs) for signs in itertools.product((1, -1), repeat=3)]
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


def mapping_the_total(x):
    total = torch.zeros(3)
    for place in (x > 0).nonzero():
        total = total + x[place]
    return torch.vmap(torch.neg)(total)


def dispatching(x):
    """The usual ways to write a mixture of experts by hand."""
    choices = torch.stack([x, -x, x * 0 + 1.5], 1).topk(2).indices
    out, tokens = torch.zeros(3), torch.arange(6) // 2
    for expert in choices.unique():
        with torch.no_grad():
            token, rank = torch.where(choices == expert)
        out[token] += x[token] * (expert + rank)
        is_routed = choices[:, 0] == expert
        out[is_routed] += x[is_routed] * 2
        token = tokens[choices.flatten() == expert]
        out.index_add_(0, token, x[token])
    return out


RARER = nested, over_distinct_choices, mapping_the_total, dispatching


@pytest.mark.parametrize("model", [updating, *(pytest.param(f, marks=LONG) for f in RARER)])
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


def catching_the_refusal(x):
    turns = 0
    try:
        for _ in (x > 0).nonzero():
            turns += 1
    except Exception:
        pass
    return x * turns


def reading_an_earlier_turn(x):
    for place in (x > 0).nonzero():
        if place == 0:
            scale = 2
        x = x * scale
    return x


def carrying_a_view(x):
    last = x[0]
    for (place,) in (x > 0).nonzero():
        last = x[place]
    return last


def carrying_twice(x):
    first, second = x * 2, x * 3
    for _ in (x > 0).nonzero():
        first = second = x + 1
    return first - second


def writing_to_what_may_be_the_start(x):
    out = start = x * 2
    for place in (x > 0).nonzero():
        out = out + place
    out *= 3
    return start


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
        (catching_the_refusal, "assigns to turns"),
        (reading_an_earlier_turn, "assigns to scale"),
        (carrying_a_view, "assigns a view to last"),
        pytest.param(carrying_twice, "assigns a view to second", marks=LONG),
        (writing_to_what_may_be_the_start, "later written to"),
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


def iterator():
    numbers = itertools.count()
    return lambda x, place: next(numbers)


def closure():
    turns = 0

    def step(x, place):
        nonlocal turns
        turns += 1
        return turns

    return step


def array():
    turns = np.zeros(1)
    return lambda x, place: float(np.add(turns, 1, out=turns)[0])


def toggle():
    class Sign:
        is_minus = False

        def __call__(self, x, place):
            Sign.is_minus = not Sign.is_minus
            return -1 if Sign.is_minus else 1

    return Sign()


def stating(x, place):
    torch._check(x.long()[0].item() == 1)
    return 1


@pytest.mark.parametrize(
    ("make_step", "words"),
    [
        (iterator, "can reach a count"),
        (closure, "changes a Python object"),
        pytest.param(array, "changes a Python object", marks=LONG),
        pytest.param(toggle, "changes a Python object", marks=LONG),
        pytest.param(lambda: stating, "makes a check", marks=LONG),
        (lambda: lambda x, place: torch._assert_async(x[place] > 0) or 1, "makes a check"),
        (lambda: lambda x, place: 6 // x.long()[place], "divides integers"),
        pytest.param(lambda: lambda x, place: x.long() % place, "divides integers", marks=LONG),
        (lambda: lambda x, place: x[x.long()[place]], "out of range"),
        pytest.param(lambda: lambda x, place: x[place + 1], "out of range", marks=LONG),
        pytest.param(lambda: lambda x, place: x.gather(0, x.long()), "out of range", marks=LONG),
        (lambda: lambda x, place: x[:2][torch.where(x > place)].sum(), "out of range"),
    ],
)
def test_a_turn_that_does_not_count_must_be_harmless(make_step, words):
    def model(x):
        step = make_step()
        for place in (x > 0).nonzero():
            x = x + step(x, place)
        return x

    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(model, (X,))
    assert words in caught.value.report.causes[0].reason


@LONG
def test_an_assert_in_a_turn_is_no_fact_about_the_others():
    def model(x):
        for place in (x > 0).nonzero():
            assert x[place] > 0
        return -x

    with pytest.raises(tms.DynamicShapeError, match=r"assert x\[place\] > 0"):
        tms.compile(model, (X,))
