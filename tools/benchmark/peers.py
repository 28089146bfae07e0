"""The steps that are timed but have no command of their own. Each runs in a fresh process."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np


def pin_onnx_inputs(source: str, destination: str, *sizes: str) -> None:
    """Give every input the same static shape, and change nothing else."""
    import onnx

    model = onnx.load(source)
    for declared in model.graph.input:
        for dim, size in zip(declared.type.tensor_type.shape.dim, sizes, strict=True):
            dim.dim_value = int(size)
    onnx.save(model, destination)


def load_minilm() -> Any:
    from transformers import AutoModel

    name = "sentence-transformers/all-MiniLM-L6-v2"
    return AutoModel.from_pretrained(name, return_dict=False).eval()


def compile_with_plugin(reference: str, output: str) -> None:
    def compile(model: Any, tokens: Any) -> Any:
        import torch_mlir_static as tms

        return tms.compile(model, (tokens,), output_type="tosa").module

    _time(compile, reference, output)


def compile_with_stock(reference: str, output: str) -> None:
    def compile(model: Any, tokens: Any) -> Any:
        from torch_mlir import fx

        for part in model.modules():  # torch-mlir fails on a buffer that is not persistent.
            for name, buffer in list(part.named_buffers(recurse=False)):
                part.register_buffer(name, buffer.contiguous(), persistent=True)
        return fx.export_and_import(model, tokens, output_type="tosa")

    _time(compile, reference, output)


def measure_guards() -> None:
    from benchmark_guards import measure

    print(json.dumps(asdict(measure())))


def _time(compile: Callable[[Any, Any], Any], reference: str, output: str) -> None:
    """Print the seconds of `compile` alone: loading the model is the same work for everyone."""
    import torch

    model, tokens = load_minilm(), torch.from_numpy(np.load(reference)["input0"])
    started = time.perf_counter()
    module = compile(model, tokens)
    print(time.perf_counter() - started)
    with Path(output).open("wb") as file:
        module.operation.write_bytecode(file)
