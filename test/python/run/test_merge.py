"""`merge`: several models as the entry points of one module."""

import pytest
import torch
from serving import Tied, assert_near, ids, parsed, public, scaling, weight_bytes
from torch import nn
from torch.testing import assert_close

import torch_mlir_static as tms
from torch_mlir_static import run


@torch.no_grad()
def test_merge_stores_equal_weights_once(tmp_path):
    model, other = Tied(), nn.Linear(3, 40)
    sizes = {"input_shapes": {0: (1, "seq")}, "dims": {"seq": [4, 8]}}
    entries = {
        "prefill": tms.compile(model, (ids(1, 4),), output_type="stablehlo", **sizes),
        "decode": tms.compile(nn.Sequential(model), (ids(1, 1),), output_type="stablehlo"),
        'a "b"': tms.compile(other, (torch.ones(3),), output_type="stablehlo"),
    }
    before = str(entries["decode"].module)
    both = tms.merge(entries)
    assert str(entries["decode"].module) == before
    assert public(both.module) == ["prefill_seq4", "prefill_seq8", "decode", 'a "b"']
    both.save(tmp_path / "m.mlirbc")
    assert (tmp_path / "m.mlirbc").stat().st_size < 1.1 * weight_bytes(model)
    assert_close(both["prefill"](x := ids(1, 8)), model(x), atol=1e-4, rtol=1e-4)
    assert [*tms.merge({"p_q": tms.merge({"p_q": both["prefill"]})["p_q"]})["p_q"]] == [
        "p_q_seq4",
        "p_q_seq8",
    ]
    assert both['a "b"'].verify().ok and not both["decode"].report.causes
    assert both["decode"].guards.holds(ids(1, 1)) and not both["decode"].guards.holds(x)
    calls = [x, ids(1, 1), torch.ones(3), ids(1, 2), torch.ones(4)]
    assert [both.guards.holds(call) for call in calls] == [True, True, True, False, False]
    for use in (lambda: both(x), lambda: both["encode"]):
        with pytest.raises(tms.InputError, match="'prefill', 'decode'"):
            use()


def test_what_merge_refuses():
    one, other = (tms.compile(scaling(), dims={"b": 1, "n": n}) for n in (2, [2]))
    tosa = tms.compile(scaling(), dims={"b": 1, "n": 2}, output_type="tosa")
    for entries, words in [
        ({}, "by name"),
        ([one], "by name"),
        ({"": one}, "not empty"),
        ({"a\udc80": one}, "valid text"),
        ({"a": one.module}, "pass a result of compile"),
        ({"a": one, "b": tosa}, "'a' is torch, 'b' is tosa"),
        ({"a": other, "a_n2": one}, "two entry points would have the name 'a_n2'"),
        ({"a": tms.merge({"a": one})}, "merged already"),
    ]:
        with pytest.raises(tms.InputError, match=words):
            tms.merge(entries)


@torch.no_grad()
def test_a_key_is_only_a_name(tmp_path):
    model, x = nn.Linear(8, 8), torch.randn(8)
    keys = ["constant_0", "main", 'a"\\\n@b', "\N{SNOWMAN}"]
    merged = tms.merge(dict.fromkeys(keys, tms.compile(model, x, output_type="stablehlo")))
    merged.save(tmp_path / "m.mlir")
    saved = parsed(tmp_path / "m.mlir")
    assert public(saved) == keys
    assert_near(*run.execute(saved, [x], "stablehlo", entry=keys[2]), model(x))
    with pytest.raises(tms.InputError, match="no entry point 'constant_1'; it has 'constant_0'"):
        run.Program(saved, "stablehlo", entry="constant_1")


class Memory(nn.Module):
    def __init__(self, size=2):
        super().__init__()
        self.register_buffer("kept", torch.zeros(size))

    def write(self, x):
        return self.kept.copy_(x).sum()

    def read(self, x):
        return self.kept + x


def test_state_that_cannot_be_shared_is_refused():
    model, x = Memory(), torch.ones(1)
    write, read = (tms.compile(method, x, state=True) for method in (model.write, model.read))
    with pytest.raises(tms.InputError, match="'w' changes the buffer 'kept', but 'r' holds it"):
        tms.merge({"r": read, "w": write})
    with pytest.raises(tms.InputError, match=r"'kept' is float32\[2\] in 'a' but float32\[3\]"):
        tms.merge({"a": write, "b": tms.compile(Memory(3).write, x, state=True)})
