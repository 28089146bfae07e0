"""Tries torch-mlir's passes on a copy of a module, in a process that may crash in our place.

The copy has no weights, and nothing comes back but how far the passes got.
"""

import json
import mmap
import os
from contextlib import suppress
from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.errors import Error
from torch_mlir_static.ir import bytecode, resources
from torch_mlir_static.support.child import Child


class Stop(NamedTuple):
    """A pass that did not return, by its place in `single_passes.of`, and the signal it got."""

    place: int
    signal: int


class _Worker(Child):
    def __init__(self) -> None:
        self.file = os.memfd_create("torch-mlir-static")
        super().__init__("torch_mlir_static.ir.dry_worker", self.file)


_idle: list[_Worker] = []
"""A thread takes one out for each run, so there are as many as have been needed at once."""


def prepare() -> None:
    """Let a worker start up while the caller does something else."""
    _idle.append(_take())


def run(op: ir.Operation, pipeline: str, seconds: float) -> Stop | None:
    """Give each pass `seconds` of CPU time. None if they all end, be it with a diagnostic."""
    worker = _take()
    try:
        _write_without_weights(op, worker.file)
        with suppress(BrokenPipeError):
            worker.requests.write(json.dumps([op.name, pipeline, seconds]).encode() + b"\n")
            worker.requests.flush()
        started = worker.answers.readline()
    except BaseException:  # Such as Ctrl-C.
        worker.stop()
        raise
    if started.endswith(b"\n"):
        os.ftruncate(worker.file, 0)
        _idle.append(worker)
        return None
    status, log = worker.end()
    if status >= 0 or not started:
        raise Error(f"the process that tries torch-mlir's passes ended with {status}: {log}")
    return Stop(len(started) - 1, -status)


def _take() -> _Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).alive:
            worker.stop()
        return worker
    return _Worker()


def _write_without_weights(op: ir.Operation, descriptor: int) -> None:
    with open(descriptor, "wb", closefd=False) as file:
        file.seek(0)
        resources.write_hollow(op, file)
        if file.tell() % mmap.PAGESIZE == 0:  # LLVM would read such a file whole, and not map it.
            file.write(bytecode.PADDING)
