"""Compiles IR files with IREE, and times them on one thread. It runs in a fresh process."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from iree import compiler, runtime

from torch_mlir_static.run.engines.iree import FLAGS

_ROUNDS = 15
_TOLERANCE = 1e-3


def time_in_iree(reference: str, *sources: str) -> None:
    """Print the least CPU seconds of each source by its stem. Each must give `reference`."""
    arrays = np.load(reference)
    inputs = [arrays[name] for name in arrays if name.startswith("input")]
    functions = {path.stem: _load(_compile(path)) for path in map(Path, sources)}
    for name, function in functions.items():
        found = function(*inputs).to_host()
        np.testing.assert_allclose(found, arrays["output0"], 0, _TOLERANCE, err_msg=name)
    times: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(_ROUNDS):
        for name, function in functions.items():
            started = time.process_time()
            function(*inputs)
            times[name].append(time.process_time() - started)
    print(json.dumps({name: min(each) for name, each in times.items()}))


def _compile(source: Path) -> Path:
    binary = source.with_suffix(".vmfb")
    compiler.compile_file(str(source), output_file=str(binary), extra_args=FLAGS)
    source.unlink()  # It holds the weights as text.
    return binary


def _load(binary: Path) -> Callable[..., Any]:
    module = runtime.load_vm_flatbuffer_file(str(binary), driver="local-sync")
    names = module.vm_module.function_names
    (name,) = (name for name in names if name != "__init" and not name.endswith("$async"))
    function: Callable[..., Any] = module[name]
    return function
