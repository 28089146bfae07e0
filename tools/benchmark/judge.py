"""Judges any tool's output in the same way."""

import json

import numpy as np
from torch_mlir import ir

from torch_mlir_static import run
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import ops
from torch_mlir_static_opt.check import dynamic_values

_TOLERANCE = 1e-3
_MOST_OPS_TO_RUN = 40_000


def judge(path: str, output_type: str = "", reference: str = "") -> None:
    """Print, as JSON, how many dynamic values the IR has and whether it gives `reference`."""
    module = ir.Module.parseFile(path, ops.new_context())
    verdict = "not run"
    if reference and len(ops.walk(module)) <= _MOST_OPS_TO_RUN:
        verdict = _verdict(module, output_type, reference)
    print(json.dumps({"dynamic_values": len(dynamic_values(module)), "verdict": verdict}))


def _verdict(module: ir.Module, output_type: str, reference: str) -> str:
    arrays = np.load(reference)
    inputs, expected = (
        [arrays[name] for name in arrays if name.startswith(kind)] for kind in ("input", "output")
    )
    try:
        outputs = run.execute(module, inputs, output_type)
    except Error:
        return "no: it does not run"
    if [array.shape for array in outputs] != [array.shape for array in expected]:
        return "no: wrong shapes"
    pairs = zip(outputs, expected, strict=True)
    is_close = all(np.allclose(*pair, rtol=0, atol=_TOLERANCE) for pair in pairs)
    return "yes" if is_close else "no: wrong values"
