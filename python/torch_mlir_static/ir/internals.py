"""The private names of torch-mlir's bindings that the code on IR needs."""

from torch_mlir import ir


def portable_artifact(module: ir.Module, version: str) -> bytes:
    """By StableHLO's own library, which the wheel holds. It changes `module`."""
    from torch_mlir._mlir_libs import _stablehlo

    return bytes(_stablehlo.serialize_portable_artifact(module, version))
