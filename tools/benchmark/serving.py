"""Calls, buckets and padding. Each public function runs in a fresh process, and prints JSON."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

import torch_mlir_static as tms
from benchmark import models
from torch_mlir_static import run
from torch_mlir_static.run import worker

_WIDTH = 64
_BUCKETS = [16 * n for n in range(1, 9)]


@torch.no_grad()
def call_overhead(megabytes: str) -> None:
    """Milliseconds beyond the engine's own, for a model that reads one row of a large table."""
    table = nn.Embedding(int(megabytes) * 2**20 // (4 * _WIDTH), _WIDTH)
    model = nn.Sequential(table, *(nn.Linear(_WIDTH, _WIDTH) for _ in range(4))).eval()
    ids = torch.tensor([[1]])
    compiled = tms.compile(model, ids, output_type="linalg")
    external = tms.compile(model, ids, output_type="linalg", external_weights=True)
    dynamo = torch.compile(model, backend="torch_mlir_static", options={"engine": "llvm"})
    program = run.Program(compiled.module, "linalg", "llvm")
    with tempfile.TemporaryDirectory() as folder:
        compiled.save(path := Path(folder, "module.mlirbc"))
        engine = worker.load(str(path), "linalg", "llvm")
    calls = {
        "`compiled(x)`": lambda: compiled(ids),
        "`compiled(x)`, external": lambda: external(ids),
        "`run.Program`": lambda: program([ids.numpy()])[0],
        "`torch.compile`": lambda: dynamo(ids),
        "engine": lambda: engine([ids.numpy()])[0],
    }
    seconds = _median_seconds(calls, model(ids), rounds=300)
    own = seconds.pop("engine")
    print(json.dumps({name: (total - own) * 1e3 for name, total in seconds.items()}))


def compile_buckets(count: str, size: str) -> None:
    """The seconds for the last `count` buckets of BERT, and its file's size over its weights'."""
    model = models.bert(size == "small")
    lengths = _BUCKETS[-int(count) :]
    seconds, compiled = _timed_compile(model, input_shapes=model.shapes, dims={"n": lengths})
    with tempfile.TemporaryDirectory() as folder:
        compiled.save(path := Path(folder, "module.mlirbc"))
        share = path.stat().st_size / sum(weight.nbytes for weight in model.module.parameters())
    print(json.dumps({"seconds": seconds, "size": share}))


def compile_at_bound(name: str, form: str, size: str) -> None:
    """The seconds for a model that is "padded" or "fixed"."""
    model = models.MODELS[name](size == "small")
    seconds, _ = _timed_compile(model, **(model.padding if form == "padded" else {}))
    print(json.dumps({"seconds": seconds}))


@torch.no_grad()
def run_at_bound(name: str, size: str) -> None:
    """For each engine, the padded module's time over the fixed one's."""
    model = models.MODELS[name](size == "small")
    fixed, padded = (model.compile(**options) for options in ({}, model.padding))
    inputs = [x.numpy() for x in model.inputs]
    sizes = torch.tensor([bound for _, bound in sorted(model.bounds.items())], dtype=torch.int32)
    ratios = {}
    for engine in ("llvm", "iree"):
        calls = {
            "fixed": partial(_first, run.Program(fixed.module, "tosa", engine), inputs),
            "padded": partial(_first, run.Program(padded.module, "tosa", engine), [*inputs, sizes]),
        }
        seconds = _median_seconds(calls, model.module(*model.inputs), rounds=15)
        ratios[engine] = seconds["padded"] / seconds["fixed"]
    print(json.dumps(ratios))


def _first(program: run.Program, inputs: list[Any]) -> Any:
    return program(inputs)[0]


def _timed_compile(model: models.Model, **options: Any) -> tuple[float, tms.Compiled]:
    """What only the first compilation of a process pays, such as imports, is paid before."""
    warm_up = {"input_shapes": {0: ("n", 2)}, "max_dims": {"n": 4}}
    tms.compile(nn.LayerNorm(2), torch.ones(2, 2), output_type="tosa", **warm_up)  # type: ignore[arg-type]
    started = time.perf_counter()
    compiled = model.compile(**options)
    return time.perf_counter() - started, compiled


def _median_seconds(
    calls: Mapping[str, Callable[[], Any]], wanted: torch.Tensor, rounds: int
) -> dict[str, float]:
    """The calls take turns, so that all meet the same load. Each must give `wanted`."""
    for call in calls.values():
        torch.testing.assert_close(torch.as_tensor(call()), wanted, atol=1e-3, rtol=1e-3)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in times.items()}
