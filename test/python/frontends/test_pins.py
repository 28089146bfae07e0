"""How pins apply to a model's inputs."""

import numpy as np
import pytest

from torch_mlir_static import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.program import Bound, Port

INPUTS = (
    Port("ids", (None, None), "int64", ("batch", "seq")),
    Port("mask:0", (None, None), "int64", ("batch", "seq")),
    Port("cache", (None, 8, None), "float32", ("batch", None, "seq + 1")),
    Port("scale", None, "float64", is_tensor=False),
)


def shapes(*pins):
    return [spec.shape for spec in Pins(*pins).apply(INPUTS)[:3]]


@pytest.mark.parametrize("key", ["ids", 0, "0", "arg0"])
def test_a_named_dim_reaches_the_inputs_without_a_pin(key):
    assert shapes({key: np.array([2, 5])}) == [(2, 5), (2, 5), (2, 8, 6)]


def test_dims_reach_every_input():
    assert shapes({"ids": (None, 5)}, {"batch": 2}) == [(2, 5), (2, 5), (2, 8, 6)]


def test_an_input_with_a_pin_keeps_its_free_dims():
    assert shapes({"ids": (2, 5), "mask:0": (2, None)})[1] == (2, None)


def test_pins_that_differ_on_a_name_warn_and_leave_it_free_elsewhere():
    with pytest.warns(UserWarning, match="'seq'.*5 in 'ids'.*9 in 'mask:0'"):
        assert shapes({"ids": (2, 5), "mask:0": (2, 9)}) == [(2, 5), (2, 9), (2, 8, None)]


def described(pins, examples=None):
    return [spec.describe_shape() for spec in pins.apply(INPUTS, examples)[:3]]


def test_the_callers_name_replaces_the_models_in_every_input():
    pins = Pins({"ids": (2, "n-2")}, max_dims={"n": 8})
    assert described(pins) == ["[2, n - 2]", "[2, n - 2]", "[2, 8, n - 1]"]
    assert pins.bounds(pins.apply(INPUTS)) == {"n": Bound(2, 8)}
    assert pins.by_position(INPUTS) == {0: (2, None)}


def test_dims_fix_the_callers_names():
    assert shapes({"ids": (2, "1 + n")}, {"n": 4}) == [(2, 5), (2, 5), (2, 8, 6)]


def test_examples_leave_a_bounded_dim_free():
    examples = {0: (2, 5), 1: (2, 5), 2: (2, 8, 6)}
    assert described(Pins(max_dims={"seq": 8}), examples) == [*["[2, seq]"] * 2, "[2, 8, seq + 1]"]


def test_a_name_wins_over_a_position():
    inputs = (Port("1", (None,), None), Port("0", None, None))
    assert [spec.shape for spec in Pins({"0": (4, 2)}).apply(inputs)] == [(None,), (4, 2)]


@pytest.mark.parametrize(
    ("pins", "words"),
    [
        (({"idz": (1, 2)},), "no input 'idz'.*'ids', 'mask:0', 'cache'"),
        (({4: (1, 2)},), "no input 4"),
        (({-1: (1, 2)},), "no input -1"),
        (({"ids": (1,)},), "'ids' has rank 2.*rank 1"),
        (({"ids": (1, -2)},), "'ids'.*negative"),
        (({"ids": (1, 2.5)},), "whole number"),
        (({"ids": (1, 2**63)},), "64 bits"),
        (({"ids": 3},), "a shape is a sequence"),
        (({"ids": (1, 2), 0: (1, 3)},), "pinned twice"),
        (({"cache": (1, 4, 2)},), "fixes dim 1 at 8"),
        (({"cache": (1, "n", 2)},), "fixes dim 1 at 8, so it cannot be 'n'"),
        (({"ids": (1, "n*m")},), "a name plus a constant"),
        (({"ids": (1, "n-2")}, {"n": 1}), "'n - 2'.*negative"),
        (({}, {}, {"seq": True}), "bound of 'seq'.*whole number"),
        (({"scale": ()},), "not a tensor"),
        (({"ids": (1, 2)}, {"batch": 3}), "dim 'batch' is pinned to 3.*makes it 1"),
        (({}, {"btch": 3}), "no dim named 'btch'.*'batch', 'seq'"),
        (({}, {"batch": -1}), "'batch'.*negative"),
        (([(1, 2)],), "input_shapes maps"),
    ],
)
def test_bad_pins_are_named(pins, words):
    with pytest.raises(InputError, match=words):
        shapes(*pins)
