"""Writes a module, and its external weights beside it."""

import os
from pathlib import Path

import safetensors.numpy

from torch_mlir_static import backends
from torch_mlir_static.errors import InputError
from torch_mlir_static.program import Program
from torch_mlir_static.run.convention import weights_of
from torch_mlir_static.run.signature import Signature
from torch_mlir_static.support import files


def save(program: Program, path: str | os.PathLike[str], locations: bool) -> None:
    """Neither file is replaced until both are written."""
    backend = backends.named(program.target)
    if not program.options.external_weights:
        backend.save(program.module, path, locations)
        return
    files.check_writable(path)
    backend.writer(path)
    weights = {}
    for entry in program.entries:
        weights |= weights_of(entry, Signature.of_function(program.function(entry)))
    with files.atomic(weights_path(path)) as stream:
        stream.write(safetensors.numpy.save(weights))
        stream.flush()
        backend.save(program.module, path, locations)


def weights_path(path: str | os.PathLike[str]) -> Path:
    """Where the weights of the module at `path` go."""
    module = Path(path)
    if module.suffix.lower() == ".safetensors":
        raise InputError(f"{module} is where the weights go; give the module another suffix")
    if module.exists() and not module.is_file():
        raise InputError(f"external weights go beside the module, so {module} must be a file")
    return module.with_suffix(".safetensors")
