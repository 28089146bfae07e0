"""The child process of `dry_run`.

A request is one line of JSON on stdin, and the IR is in a file that the two processes share. The
answer is one line, which gets a character as each pass starts.
"""

import json
import os
import signal
import sys
from contextlib import suppress
from typing import BinaryIO

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.ir import internals, ops
from torch_mlir_static.support import child

_BYTES_PER_CONTEXT = 4 << 20
"""A context frees nothing, so it is replaced when it has read this much."""


def _new_context() -> ir.Context:
    context = ops.new_context()
    ops.load_back_end_dialects(context)
    return context


def _try(path: str, request: bytes, context: ir.Context, answers: BinaryIO) -> None:
    name, passes, seconds = json.loads(request)
    module = ir.Module.parseFile(path, context)
    op = module.operation if name == "builtin.module" else module.body.operations[0].operation
    for step in passes:
        manager = PassManager.parse(step, context)
        answers.write(b".")
        answers.flush()
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        manager.run(op)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    answers = child.attach()
    internals.load_no_op_classes()
    internals.register_stablehlo_passes()
    path = f"/proc/self/fd/{sys.argv[2]}"
    context, read = _new_context(), 0
    for request in sys.stdin.buffer:
        read += os.stat(path).st_blocks * 512  # noqa: PTH116
        with suppress(ir.MLIRError, ValueError):  # The parent's own run will report it.
            _try(path, request, context, answers)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        answers.write(b"\n")
        answers.flush()
        if read > _BYTES_PER_CONTEXT:
            context, read = _new_context(), 0
