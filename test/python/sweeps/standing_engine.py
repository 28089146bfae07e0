"""One child process that runs module after module. A new one for each would cost more than they."""

import multiprocessing
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from torch_mlir_static.run import RunError, worker
from torch_mlir_static.run.calling import Caller
from torch_mlir_static.run.signature import Signature


class NotLoadedError(Exception):
    """The engine cannot compile the module."""


class StandingEngine:
    def __init__(self):
        self._child = None

    def call(self, compiled, **inputs):
        """What `compiled(**inputs)` gives."""
        with tempfile.TemporaryDirectory() as folder:
            compiled.save(path := Path(folder, "module.mlirbc"))

            def program(arrays):
                return self._ask(str(path), compiled.output_type.value, list(arrays))

            program.signature = Signature.of(compiled.module)
            caller = Caller(compiled.source.main, program, compiled.state)
            return caller.call(caller.flatten((), inputs), (), inputs)

    def close(self):
        if self._child:
            self._child.shutdown()
            self._child = None

    def _ask(self, *request):
        # The engine frees little of what it compiles, so the child is replaced now and then.
        self._child = self._child or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), max_tasks_per_child=60
        )
        try:
            return self._child.submit(_run, *request).result()
        except BrokenExecutor:
            self.close()
            raise RunError("the module crashed or failed an assert") from None


def _run(path, target, arrays):
    try:
        function = worker.load(path, target, "llvm")
    except Exception as error:
        raise NotLoadedError(str(error)) from None
    return function([array.copy(order="C") for array in arrays])
