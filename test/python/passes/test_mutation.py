"""Random writes through views of a `!torch.tensor` give eager's values, or are left as they are."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
import torch
from test_fold_property import folded_result
from torch_mlir import ir
from traced_ir import Trace, call_eager, eager_of, exact_type

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.ir import ops

VIEWS = [
    ("aten.alias",),
    ("aten.atleast_2d",),
    ("aten.detach",),
    ("aten.dropout", 0.0, False),
    ("aten.narrow", -1, 1, 2),
    ("aten.permute", [1, 0]),
    ("aten.select.int", 0, -1),
    ("aten.slice.Tensor", -1, 0, 9, 2),
    ("aten.squeeze",),
    ("aten.to.dtype", torch.int64, False, False, None),
    ("aten.to.dtype", torch.int64, False, True, None),
    ("aten.transpose.int", 0, -1),
    ("aten.unsqueeze", 0),
    ("aten.view", [-1]),
]
VIEWS_OR_COPIES = [
    ("aten.contiguous", 0),
    ("aten.expand", [2, 3, 4], False),
    ("aten.flatten.using_ints", 0, -1),
    ("aten.reshape", [-1]),
]
WRITES = [("aten.add_.Scalar", 7, 1), ("aten.mul_.Scalar", -2), ("aten.fill_.Scalar", 5)]


def program(seed, steps):
    """The IR, and what each name of the tensor holds at the end, joined."""
    rng = random.Random(seed)
    trace = Trace(lambda tensor: replace(exact_type(tensor), has_value_semantics=False))
    start = trace.literal(torch.arange(12).view(3, 4))
    names = trace.op("copy.to_tensor", [start], [str(trace.declare(start.eager))], [start.eager])
    for name, *operands in rng.choices(steps, k=8):
        source = rng.choice(names)
        with suppress(RuntimeError, IndexError):
            result = call_eager(name, eager_of([source, *operands]))
            names.append(trace.call(name, source, *operands, eager=result))
    trace.declare = exact_type
    parts = [
        trace.op("copy.to_vtensor", [x], [str(exact_type(x.eager))], [x.eager.clone()])[0]
        for x in names
    ]
    joined = trace.call("aten.cat", [trace.call("aten.reshape", x, [-1]) for x in parts], 0)
    return trace.text([joined]), joined.eager


def compiled(text):
    return tms.compile(ir.Module.parse(text, ops.new_context()), static=False).module


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.long)])
def test_writes_through_views_are_followed(count):
    for seed in range(count):
        text, expected = program(seed, VIEWS + WRITES * 2)
        assert folded_result(compiled(text)).tolist() == expected.tolist(), text


def test_what_may_be_a_view_or_a_copy_is_never_guessed():
    followed = []
    for seed in range(300):
        text, expected = program(seed, VIEWS + VIEWS_OR_COPIES + WRITES)
        module = compiled(text)
        followed.append(not passes.count_mutable(module))
        if followed[-1]:
            assert folded_result(module).tolist() == expected.tolist(), text
    assert any(followed) and not all(followed)
