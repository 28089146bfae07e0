"""One child process that runs module after module. A new one for each would cost more than they."""

import multiprocessing
import os
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from torch_mlir_static.ir import internals
from torch_mlir_static.run import RunError, worker
from torch_mlir_static.run.calling import Caller
from torch_mlir_static.run.signature import Signature

_ENGINES = {"stablehlo": "xla"}
_XLA_FLAGS = (
    "--xla_backend_optimization_level=0 --xla_cpu_use_fusion_emitters=false "
    "--xla_cpu_parallel_codegen_split_count=1 --xla_llvm_disable_expensive_passes=true"
)
"""Each module runs once, and with these XLA compiles it in a fifth of the time."""

_MODULES_PER_CHILD = 150
"""An engine frees little of what it has compiled."""


class NotLoadedError(Exception):
    """The engine cannot compile the module."""


class StandingEngine:
    def __init__(self):
        self._child, self._count = None, 0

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
        self._count += 1
        if self._count % _MODULES_PER_CHILD == 0:
            self.close()
        self._child = self._child or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._child.submit(_run, *request).result()
        except BrokenExecutor:
            self.close()
            raise RunError("the module crashed or failed an assert") from None


def _run(path, target, arrays):
    if version("jax").startswith("0.10."):  # They only save time, and later releases lack one.
        os.environ["XLA_FLAGS"] = _XLA_FLAGS
    internals.load_no_op_classes()
    try:
        function = worker.load(path, target, _ENGINES.get(target, "llvm"))
    except Exception as error:
        raise NotLoadedError(str(error)) from None
    return function([array.copy(order="C") for array in arrays])
