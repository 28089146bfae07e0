"""Padded programs against PyTorch and onnxruntime. `verify` fills the padding with the worst."""

import itertools

import bounded
import bounded_random
import pytest
import torch
from bounded_idioms import FAMILIES

import torch_mlir_static as tms
from torch_mlir_static import backends
from torch_mlir_static.passes.pad.rules import RULES

TYPES = ("tosa-1.0", "stablehlo", "linalg-on-tensors", "tosa")
QUICK = ("mean_and_variance", "reflect_and_pool", "joined", "masked_rows", "unique", "durations")


def compiled(case, output_type):
    model, bounds = case.build(), dict(case.bounds)
    args = case.sample(bounds) if isinstance(model, torch.nn.Module) else ()
    if case.data_bound:
        bounds["repeat_interleave"] = case.data_bound
    options = {"input_shapes": case.shapes, "max_dims": bounds, "output_type": output_type}
    return model, tms.compile(model, args, pad=True, **options)


def check(case, output_type, note=""):
    _, result = compiled(case, output_type)
    assert all(bound.least <= case.least for bound in result.source.main.bounds.values()), note
    assert "f64" not in str(result.module) or output_type.startswith("linalg"), note
    verification = result.verify()
    assert verification.ok and verification.compared, f"{note}\n{verification}"


def in_turn(items, quick=()):
    """Each item with one output type. Only those in `quick` run without --long."""
    return [
        pytest.param(item, output_type, marks=() if item in quick else pytest.mark.long)
        for item, output_type in zip(items, itertools.cycle(TYPES))
    ]


@pytest.mark.parametrize(("name", "output_type"), in_turn(bounded.CASES, QUICK))
def test_program(name, output_type):
    check(bounded.CASES[name], output_type)


@pytest.mark.parametrize(("family", "output_type"), in_turn(FAMILIES))
def test_idioms(family, output_type):
    check(FAMILIES[family].case(), output_type)


@pytest.mark.parametrize(("seed", "output_type"), in_turn(range(24), quick=range(3)))
def test_random_program(seed, output_type):
    case, text = bounded_random.program(seed)
    check(case, output_type, text)


@pytest.mark.long
@pytest.mark.parametrize("output_type", TYPES[:3])
@pytest.mark.parametrize("name", ["top_three", "masked_rows", "durations"])
def test_every_size(name, output_type):
    case = bounded.CASES[name]
    model, result = compiled(case, output_type)
    for size in range(case.least, case.bounds.get("n", 8) + 1):
        args = case.sample({"n": size}, seed=size)
        torch.testing.assert_close(result(*args), model(*args), equal_nan=True)


@pytest.mark.long
def test_selections_of_nothing_of_one_and_of_all():
    model, result = compiled(FAMILIES["after_selections"].case(), "tosa")
    x = torch.rand(12, 5, generator=torch.Generator().manual_seed(0)) + 1
    one = -x
    one[3, 0] = 1.5
    for rows in -x, one, x:
        torch.testing.assert_close(result(rows), model(rows), equal_nan=True)


@pytest.mark.parametrize("output_type", TYPES)
def test_an_op_that_is_never_decomposed_has_a_rule(output_type):
    assert [op for op in backends.named(output_type).kept_ops if not RULES.for_op(op)] == []


def test_dropout_that_trains():
    sizes = {"input_shapes": {0: ("n",)}, "max_dims": {"n": 4096}}
    result = tms.compile(
        lambda x: torch.native_dropout(x, 0.25, True), (torch.ones(9),), **sizes, output_type="tosa"
    )
    kept, mask = result(torch.ones(3000))
    torch.testing.assert_close(kept, mask / 0.75)
    assert mask.shape == (3000,) and 0.7 < mask.float().mean() < 0.8
