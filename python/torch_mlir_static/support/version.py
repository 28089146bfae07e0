"""The torch-mlir release that the plugin is tested with."""

import os
from importlib.util import find_spec

TORCH_MLIR_VERSION = "20261001"
ADVICE = f"Run: pip install torch-mlir=={TORCH_MLIR_VERSION}"


def check_torch_mlir() -> None:
    """Warn of any other release, and raise `ImportError` if it lacks a function that we call.

    The version is in the name of the wheel's metadata folder, which is much quicker than
    `importlib.metadata`. Without torch-mlir there is nothing to check: saved guards need none.
    """
    spec = find_spec("torch_mlir")
    package = next(iter((spec and spec.submodule_search_locations) or ()), None)
    if package is None:
        return
    found = {
        name.removeprefix("torch_mlir-").removesuffix(".dist-info")
        for name in os.listdir(os.path.dirname(package))  # noqa: PTH120, PTH208
        if name.startswith("torch_mlir-") and name.endswith(".dist-info")
    }
    if found == {TORCH_MLIR_VERSION}:
        return
    installed = f"torch-mlir {max(found)}" if found else "a torch-mlir of unknown version"
    facts = f"torch-mlir-static was built for torch-mlir {TORCH_MLIR_VERSION}, but {package} is "
    import ctypes
    import warnings

    from torch_mlir_static.support.plugin_file import load_plugin

    warnings.warn(f"{facts}{installed}, which is untested: check results with verify", stacklevel=2)
    load_plugin(ctypes.CDLL, package)  # Before its bindings, which may crash if they are old.
