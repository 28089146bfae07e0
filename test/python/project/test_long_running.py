"""Nothing piles up in a process that compiles again and again."""

import ctypes
import gc
import itertools
import logging
import mmap
import os
import sys
import tempfile
import weakref
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from crashing import VARIANCE, crash
from onnx import helper, numpy_helper
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static.ir import pass_runner

COMPILES, WARM_UP, CALL_EVERY = 200, 20, 90
WIDTH = 512
"""Each model has 1 MB of weights, which are new each time."""
OUTPUT_TYPES = ("tosa", "stablehlo", "linalg-on-tensors", "torch")
X = torch.ones(2, WIDTH)


WEIGHTS = weakref.WeakValueDictionary()
"""Those of the modules made here that are still alive."""
NUMBERS = itertools.count()


def linear(kind=torch.nn.Linear):
    model = kind(WIDTH, WIDTH).eval()
    WEIGHTS[next(NUMBERS)] = model.weight
    return model


class Selecting(torch.nn.Linear):
    def forward(self, x):
        return super().forward(x).nonzero()


def product(operator="Relu", batch=2):
    weight = numpy_helper.from_array(np.random.rand(WIDTH, WIDTH).astype(np.float32), "w")
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["p"]),
        helper.make_node(operator, ["p"], ["y"]),
    ]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, (batch, WIDTH))
    graph = helper.make_graph(nodes, "main", [x], [onnx.ValueInfoProto(name="y")], [weight])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def module(folder, output_type):
    return tms.compile(linear(), (X,), output_type=output_type)


def exported_program(folder, output_type):
    return tms.compile(torch.export.export(linear(), (X,)), output_type=output_type)


def pt2(folder, output_type):
    if not (path := folder / "model.pt2").exists():
        torch.export.save(torch.export.export(linear(), (X,)), path)
    return tms.compile(path, output_type=output_type)


def onnx_proto(folder, output_type):
    return tms.compile(product(), output_type=output_type)


def onnx_file(folder, output_type):
    onnx.save(product(), folder / "model.onnx")
    return tms.compile(folder / "model.onnx", output_type=output_type)


def ir_file(folder, output_type):
    tms.compile(product()).save(folder / "model.mlir")
    return tms.compile(folder / "model.mlir", output_type=output_type)


def ir_module(folder, output_type):
    return tms.compile(tms.compile(product()).module, output_type=output_type)


def padded(folder, output_type):
    sizes = {"input_shapes": {0: ("n", WIDTH)}, "max_dims": {"n": 4}}
    return tms.compile(linear(), (X,), **sizes, output_type=output_type)


def bucketed(folder, output_type):
    sizes = {"input_shapes": {"x": ("n", WIDTH)}, "dims": {"n": [1, 2, 4]}}
    return tms.compile(product(batch="n"), **sizes, output_type=output_type)


def torch_compile(folder, output_type):
    torch.compiler.reset()
    with torch.no_grad():
        torch.compile(linear(), backend="torch_mlir_static", options={"engine": "llvm"})(X)


def refused_module(folder, output_type):
    with pytest.raises(tms.DynamicShapeError):
        tms.compile(linear(Selecting), (X,), output_type=output_type)


def refused_onnx(folder, output_type):
    with pytest.raises(tms.DynamicShapeError):
        tms.compile(product("NonZero"), output_type=output_type)


def failing_forward(folder, output_type):
    with pytest.raises(tms.InputError):
        tms.compile(linear(), (torch.ones(3),), output_type=output_type)


def crashed_pass(folder, output_type):
    (folder / "model.mlir").write_text(VARIANCE)
    crash(folder / "model.mlir")


KINDS = (
    *(module, exported_program, pt2, onnx_proto, onnx_file, ir_file, ir_module, padded, bucketed),
    *(torch_compile, refused_module, refused_onnx, failing_forward, crashed_pass),
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    # pytest would keep each record of this logger, which heeds no level.
    monkeypatch.setattr(logging.getLogger("torch.__trace"), "disabled", True)
    return tmp_path


def children():
    tasks = Path("/proc/self/task").iterdir()
    return [pid for task in tasks for pid in (task / "children").read_text().split()]


def objects():
    """A context owns all of its IR and weights."""
    torch.compiler.reset()
    gc.collect()
    gc.collect()  # Symbolic sizes are held through C++, and go only after their tensors.
    return {
        "contexts": ir.Context._get_live_count(),
        "weights": len(WEIGHTS),
        "children": len(children()),
    }


def growth(before, after, allowed):
    more = {what: after[what] - before[what] for what in after}
    return {what: count for what, count in more.items() if count > allowed.get(what, 0)}


def test_no_model_and_no_ir_outlives_its_result(folder):
    pass_runner.prepare()
    before = objects()
    for kind in KINDS:
        kind(folder, "torch")
    assert growth(before, objects(), {}) == {}


class _MallocInfo(ctypes.Structure):
    _fields_ = tuple((f"field{place}", ctypes.c_size_t) for place in range(10))


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE


def holdings():
    found = objects()
    ctypes.CDLL(None).malloc_trim(0)  # What earlier tests have freed would count once it is reused.
    query = ctypes.CDLL(None).mallinfo2
    query.restype = _MallocInfo
    heap = query()
    return found | {
        "resident bytes": resident_bytes("self"),
        "resident bytes of children": sum(map(resident_bytes, children())),
        "heap bytes": heap.field4 + heap.field7,  # Those that are mapped alone, and the others.
        "Python blocks": sys.getallocatedblocks(),
        "descriptors": len(os.listdir("/proc/self/fd")),  # noqa: PTH208
        "temporary files": len(list(Path(tempfile.gettempdir()).rglob("*"))),
    }


def repeat(kind, folder, count):
    for number, output_type in zip(range(count), itertools.cycle(OUTPUT_TYPES)):
        compiled = kind(folder, output_type)
        if compiled is not None and number % CALL_EVERY == 0:
            compiled(X)
            assert kind in (ir_file, ir_module) or compiled.verify().ok
    tms.compile(product())  # A crash has ended the helper, and this starts another.


ALLOWED = {
    "resident bytes": 32 << 20,
    "resident bytes of children": 32 << 20,
    "heap bytes": 6 << 20,
    "Python blocks": 30_000,
}
"""For the allocator, and for PyTorch itself, which keeps 70 blocks for each `torch.export` and 350
for each `torch.compile`. Models that stayed would be 45 MB or more.
"""


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_piles_up(kind, folder):
    share = {torch_compile: 4, crashed_pass: 2}.get(kind, 1)  # Each of these starts a process.
    repeat(kind, folder, WARM_UP // share)
    before = holdings()
    repeat(kind, folder, (COMPILES - WARM_UP) // share)
    after = holdings()
    print({what: (before[what], after[what]) for what in after})
    assert growth(before, after, ALLOWED) == {}
