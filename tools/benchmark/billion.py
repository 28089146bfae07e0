"""A Llama of a billion parameters, from a module to bytecode. It runs in a fresh process."""

import json
import resource
import time

import torch

import torch_mlir_static as tms
from benchmark import models
from benchmark.measure import MAXRSS_UNIT


def compile_llama(output_type: str, path: str, size: str) -> None:
    """The seconds to compile and save, and how far that raises the peak memory, in weights."""
    model = models.large_llama(size == "small")
    tokens = torch.randint(1000, (1, 128))
    loaded, started = _peak_bytes(), time.perf_counter()
    tms.compile(model, (tokens,), {"use_cache": False}, output_type=output_type).save(path)
    seconds, weights = time.perf_counter() - started, list(model.parameters())
    memory = (_peak_bytes() - loaded) / sum(weight.nbytes for weight in weights)
    parameters = sum(weight.numel() for weight in weights)
    print(json.dumps({"seconds": seconds, "memory": memory, "parameters": parameters}))


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT
