"""Writes a module, and its external weights beside it."""

import os
from pathlib import Path

from torch_mlir_static import backends
from torch_mlir_static.errors import InputError
from torch_mlir_static.program import Program
from torch_mlir_static.run.signature import Signature
from torch_mlir_static.support import files
from torch_mlir_static.support.arrays import Array


def save(program: Program, path: str | os.PathLike[str], locations: bool) -> None:
    """Both files are replaced, or neither is."""
    write = backends.named(program.target).writer(path, locations)
    files.check_writable(path)
    with files.Drafts() as drafts:
        if program.options.external_weights:
            with drafts.open(weights_path(path)) as stream:
                stream.write(_serialized_weights(program))
        with drafts.open(path) as stream:
            write(program.module, stream)


def _serialized_weights(program: Program) -> bytes:
    import safetensors.numpy

    from torch_mlir_static.run.convention import weights_of

    weights: dict[str, Array] = {}
    for entry in program.entries:
        weights |= weights_of(entry, Signature.of_function(program.function(entry)))
    try:
        return safetensors.numpy.save(weights)
    except safetensors.SafetensorError as error:
        raise InputError(f"a .safetensors file cannot hold these weights: {error}") from None


def weights_path(path: str | os.PathLike[str]) -> Path:
    """Where the weights of the module at `path` go."""
    module = Path(path)
    if module.suffix.lower() == ".safetensors":
        raise InputError(f"{module} is where the weights go; give the module another suffix")
    if module.exists() and not module.is_file():
        raise InputError(f"external weights go beside the module, so {module} must be a file")
    return module.with_suffix(".safetensors")
