"""Runs TOSA on Arm's reference model at level 8k, from the flatbuffer that `save` writes."""

import io
from collections.abc import Sequence
from typing import cast

import numpy as np
from torch_mlir import ir
from tosa_tools import tosa_reference_model as reference

from torch_mlir_static.backends import Backend
from torch_mlir_static.errors import Error
from torch_mlir_static.run.engines import Function
from torch_mlir_static.run.signature import Signature
from torch_mlir_static.support.arrays import Array

_PROBLEMS = {
    reference.GraphStatus.TOSA_UNPREDICTABLE: "TOSA leaves its result undefined for these inputs",
    reference.GraphStatus.TOSA_ERROR: "it is not valid TOSA",
}


def load(module: ir.Module, backend: Backend) -> Function:
    stream, slots = io.BytesIO(), Signature.of(module).results
    backend.formats[".tosa"](module, stream)
    graph = stream.getvalue()

    def call(inputs: Sequence[Array]) -> list[Array]:
        results, status = reference.run(graph, list(inputs), tosa_level="EIGHTK")
        if status != reference.GraphStatus.TOSA_VALID:
            raise Error(_PROBLEMS.get(status, str(status)))
        return [
            np.frombuffer(raw.tobytes(), slot.dtype)
            .reshape(cast("tuple[int, ...]", slot.shape))
            .copy()
            for raw, slot in zip(results, slots, strict=True)
        ]

    return call
