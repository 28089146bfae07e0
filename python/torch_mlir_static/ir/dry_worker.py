"""The child process of `dry_run`.

A request is one line of JSON, and the IR is in a file that the two processes share. The answer is
one line, which gets a character as each pass starts or, without a pipeline, as parsing does.
"""

import json
import signal
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.ir import ops, single_passes
from torch_mlir_static.support import child

_BYTES_PER_CONTEXT = 2 << 20
"""A context frees nothing, so it is replaced when it has read this much."""


class _Session:
    def __init__(self) -> None:
        self.bytes_read = 0
        self._context = ops.new_context()
        ops.load_back_end_dialects(self._context)
        self._managers: dict[str, PassManager] = {}
        """Kept, since gathering a pass's patterns takes longer than running it on a few ops."""

    def run(self, path: Path, request: bytes, answers: BinaryIO) -> None:
        name, pipeline, seconds = json.loads(request)

        def start() -> None:
            answers.write(b".")
            answers.flush()
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)

        if not pipeline:
            start()
            ir.Module.parseFile(str(path), ops.new_context())
            return
        self.bytes_read += path.stat().st_blocks * 512
        module = ir.Module.parseFile(str(path), self._context)
        op = module.operation if name == "builtin.module" else module.body.operations[0].operation
        for step in single_passes.of(pipeline):
            target, text = single_passes.narrowed(op, step)
            if text not in self._managers:
                self._managers[text] = PassManager.parse(text, self._context)
            start()
            self._managers[text].run(target)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    requests, answers, path = child.attach()
    ops.take_no_locks()
    session = _Session()
    for request in requests:
        with suppress(ir.MLIRError, ValueError):  # The parent's own run will report it.
            session.run(path, request, answers)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        answers.write(b"\n")
        answers.flush()
        if session.bytes_read > _BYTES_PER_CONTEXT:
            session = _Session()
