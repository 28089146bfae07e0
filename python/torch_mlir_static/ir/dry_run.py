"""Tries torch-mlir's passes on a copy of a module, in a process that may crash in our place.

The copy has no weights, and nothing comes back but how far the passes got.
"""

import json
import mmap
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, NamedTuple

from torch_mlir import ir

from torch_mlir_static.ir import bytecode, resources
from torch_mlir_static.support.child import Child

_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL, signal.SIGTERM)
"""A worker that one of these has ended gets a second try: the pass may not be to blame."""

_Writer = Callable[[BinaryIO], object]


class Stop(NamedTuple):
    """A pass that did not return, by its place in `single_passes.of`, and the signal it got."""

    place: int
    signal: int
    """0 in a process that ignores SIGCHLD, which is never told."""


_idle: list[Child] = []
"""A thread takes one out for each run, so there are as many as have been needed at once."""

_is_possible = True


def prepare() -> None:
    """Let a worker start up while the caller does something else."""
    with _if_possible():
        if _is_possible:
            _idle.append(_take())


def run(op: ir.Operation, pipeline: str, seconds: float) -> Stop | None:
    """Give each pass `seconds` of CPU time. None if they all end, be it with a diagnostic."""
    return _try(partial(_write_without_weights, op), op.name, pipeline, seconds)


def parse(data: bytes, seconds: float) -> Stop | None:
    """The same for MLIR's parser, which trusts bytecode to be whole."""
    return _try(lambda file: file.write(data), "", "", seconds)


@contextmanager
def _if_possible() -> Iterator[None]:
    """Without a worker a compilation is still right, and a crash still ends in an error."""
    global _is_possible
    try:
        yield
    except OSError as error:
        _is_possible = False
        warnings.warn(
            f"torch-mlir's passes cannot be tried in a helper process ({error}). They now run "
            "in this one alone, which must be restarted if one of them crashes.",
            stacklevel=1,
        )


def _try(write: _Writer, *request: object) -> Stop | None:
    with _if_possible():
        for is_last in (False, True) if _is_possible else ():
            worker = _take()
            started = _ask(worker, write, json.dumps(request).encode() + b"\n")
            if started.endswith(b"\n"):
                _idle.append(worker)
                break
            status, log = worker.end()
            if started and status <= 0 and (is_last or -status not in _FROM_OUTSIDE):
                return Stop(len(started) - 1, -status)
            if is_last:
                last_line = log.rpartition("\n")[2]
                raise ChildProcessError(f"it exits with {status}. {last_line}".strip())
    return None


def _ask(worker: Child, write: _Writer, request: bytes) -> bytes:
    try:
        with open(worker.shared.fileno(), "wb", closefd=False) as file:
            file.seek(0)
            write(file)
        with suppress(BrokenPipeError):
            worker.requests.write(request)
            worker.requests.flush()
        answer = worker.answers.readline()
        worker.shared.truncate(0)
    except BaseException:  # Such as Ctrl-C.
        worker.stop()
        raise
    return answer


def _take() -> Child:
    with suppress(IndexError):
        while not (worker := _idle.pop()).alive:
            worker.stop()
        return worker
    first = "from torch_mlir_static.support import bindings; bindings.import_lightly()"
    return Child("torch_mlir_static.ir.dry_worker", first)


def _write_without_weights(op: ir.Operation, file: BinaryIO) -> None:
    resources.write_hollow(op, file)
    if file.tell() % mmap.PAGESIZE == 0:  # LLVM would read such a file whole, and not map it.
        file.write(bytecode.PADDING)
