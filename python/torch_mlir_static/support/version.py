"""The one torch-mlir release that the plugin can be loaded with."""

import os
from importlib.util import find_spec

TORCH_MLIR_VERSION = "20261001"


def check_torch_mlir() -> None:
    """Raise `ImportError` for another release, whose C API may differ and would crash us.

    It reads the name of the wheel's metadata folder, which is much quicker than
    `importlib.metadata`. Without torch-mlir there is nothing to refuse: saved guards need none.
    """
    spec = find_spec("torch_mlir")
    for package in (spec and spec.submodule_search_locations) or ():
        found = {
            name.removeprefix("torch_mlir-").removesuffix(".dist-info")
            for name in os.listdir(os.path.dirname(package))  # noqa: PTH120, PTH208
            if name.startswith("torch_mlir-") and name.endswith(".dist-info")
        }
        if found != {TORCH_MLIR_VERSION}:
            installed = f"torch-mlir {max(found)}" if found else "a torch-mlir of unknown version"
            raise ImportError(
                f"torch-mlir-static was built for torch-mlir {TORCH_MLIR_VERSION}, but {package} "
                f"is {installed}. Run: pip install torch-mlir=={TORCH_MLIR_VERSION}"
            )
        return
