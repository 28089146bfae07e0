"""Finds the built plugin and loads it, with none of torch-mlir's Python."""

import ctypes
import os
from pathlib import Path

import torch_mlir_static
from torch_mlir_static.support import version

_FILE = "libTorchMLIRStatic.so"
_LINKED = "_mlir_libs/libTorchMLIRAggregateCAPI.so"


def load_plugin(loader: type[ctypes.CDLL], torch_mlir: str | None = None) -> ctypes.CDLL:
    """`torch_mlir` is that package's folder, needed unless its bindings have been imported."""
    # An editable install keeps the sources and the built plugin in two folders.
    installed = (Path(folder, _FILE) for folder in torch_mlir_static.__path__)
    path = os.environ.get("TORCH_MLIR_STATIC_PLUGIN") or next(filter(Path.exists, installed), None)
    if path is None:
        raise ImportError(f"{_FILE} has not been built: install torch-mlir-static with pip")
    try:
        if torch_mlir:
            loader(f"{torch_mlir}/{_LINKED}")
        return loader(str(path))  # It binds every symbol now, so none is missed later.
    except OSError as error:
        raise ImportError(
            f"the plugin does not load with this torch-mlir: {error}. {version.ADVICE}"
        ) from None
