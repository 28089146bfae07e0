"""Guards that follow from others: bounds, narrowing and buckets. And the saved format."""

import json
from pathlib import Path

import numpy as np
import pytest

from torch_mlir_static.guards import Guard, Guards
from torch_mlir_static.guards.derived import any_of, bound_guards, narrowing_guards
from torch_mlir_static.program import Bound, Port

PORTS = (
    Port("mask", (1, None), "bool", (None, "n + 1")),
    Port("ids", (1, None), "int64", (None, "n")),
)


def call(n, m=None, value=0):
    return np.ones((1, n + 1 if m is None else m), bool), np.full((1, n), value)


def reloaded(guards, folder):
    guards.save(folder / "guards.json")
    return Guards.load(folder / "guards.json")


def test_bounds_accept_each_size_in_range_and_no_other(tmp_path):
    guards = Guards.for_inputs(PORTS)
    guards = reloaded(guards.extended(bound_guards(guards, PORTS, {"n": Bound(1, 4)})), tmp_path)
    assert [n for n in range(7) if guards.holds(*call(n))] == [1, 2, 3, 4]
    assert not guards.holds(*call(2, 2))


def test_narrowing_reads_the_values(tmp_path):
    guards = reloaded(Guards(narrowing_guards(Guards.for_inputs(PORTS))), tmp_path)
    assert [guard.expression for guard in guards] == ["ids fits in int32"]
    values = (-(2**31) - 1, -(2**31), 2**31 - 1, 2**31)
    assert [guards.holds(*call(2, value=v)) for v in values] == [False, True, True, False]
    assert guards.holds(*call(0))


def test_buckets_accept_what_any_one_does(tmp_path):
    each = [Guards.for_inputs([Port("x", (n, 2 * n), "float64")]) for n in (2, 4)]
    guards = reloaded(any_of(each), tmp_path)
    shapes = [(2, 4), (4, 8), (2, 8), (3, 6), (2,)]
    assert [guards.holds(np.ones(shape)) for shape in shapes] == [True, True, False, False, False]


def test_saved_guards_name_no_folder(tmp_path):
    guards = Guards([Guard("assert", "model", "x must be positive", f"{__file__}:7")])
    (saved,) = json.loads(guards.to_json())["guards"]
    assert saved["source"] == "test_derived.py:7"


@pytest.mark.parametrize(("shape", "scale", "ok"), [((1, 6), 2, True), ((1, 5), 2, False)])
def test_a_file_of_the_first_release_loads(shape, scale, ok):
    guards = Guards.load(Path(__file__).with_name("format_1.json"))
    assert guards.holds(np.ones(shape, np.float32), scale=scale) is ok
    assert not guards.holds(np.ones((1, 6), np.float32), scale=3)
    assert guards.unchecked
