"""Importing MLIR's Python bindings, for a process that only parses IR and runs passes."""

import gc
import sys
from importlib import import_module


def import_lightly() -> None:
    """Leave out NumPy and the Python classes of ops: they double the start-up."""
    if "numpy" in sys.modules:
        return
    gc.disable()
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        import_module("torch_mlir.ir")._globals.dialect_search_modules = []
    finally:
        del sys.modules["numpy"]
        gc.freeze()
        gc.enable()
