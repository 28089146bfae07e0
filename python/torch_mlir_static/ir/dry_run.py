"""Tries torch-mlir's passes on a copy of a module, in a process that may crash in our place.

The copy has no weights, and nothing comes back but how far the passes got.
"""

import json
import mmap
import os
import signal
from contextlib import suppress
from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.errors import Error
from torch_mlir_static.ir import bytecode, resources
from torch_mlir_static.support import files
from torch_mlir_static.support.child import Child

_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL, signal.SIGTERM)
"""A worker that one of these has ended gets a second try: the pass may not be to blame."""


class Stop(NamedTuple):
    """A pass that did not return, by its place in `single_passes.of`, and the signal it got."""

    place: int
    signal: int


class _Worker(Child):
    def __init__(self) -> None:
        self.file = files.in_memory("torch-mlir-static")
        first = "from torch_mlir_static.support import bindings; bindings.import_lightly()"
        super().__init__("torch_mlir_static.ir.dry_worker", self.file, first=first)


_idle: list[_Worker] = []
"""A thread takes one out for each run, so there are as many as have been needed at once."""


def prepare() -> None:
    """Let a worker start up while the caller does something else."""
    _idle.append(_take())


def run(op: ir.Operation, pipeline: str, seconds: float) -> Stop | None:
    """Give each pass `seconds` of CPU time. None if they all end, be it with a diagnostic."""
    request = json.dumps([op.name, pipeline, seconds]).encode() + b"\n"
    for is_last in (False, True):
        worker = _take()
        started = _ask(worker, op, request)
        if started.endswith(b"\n"):
            _idle.append(worker)
            return None
        status, log = worker.end()
        if started and status < 0 and (is_last or -status not in _FROM_OUTSIDE):
            return Stop(len(started) - 1, -status)
    raise Error(f"the process that tries torch-mlir's passes ended with {status}: {log}")


def _ask(worker: _Worker, op: ir.Operation, request: bytes) -> bytes:
    try:
        _write_without_weights(op, worker.file)
        with suppress(BrokenPipeError):
            worker.requests.write(request)
            worker.requests.flush()
        answer = worker.answers.readline()
        os.ftruncate(worker.file, 0)
    except BaseException:  # Such as Ctrl-C.
        worker.stop()
        raise
    return answer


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
