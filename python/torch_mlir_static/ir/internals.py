"""The private names of torch-mlir's bindings that the code on IR needs."""

from torch_mlir import ir
from torch_mlir._mlir_libs import _mlir, _torchMlir


def register_torch_dialect(context: ir.Context) -> None:
    """`torch_mlir.dialects.torch` offers it too, but takes 0.1 s to define a class for each op."""
    _torchMlir.register_dialect(context)


def load_no_op_classes() -> None:
    """Keep the bindings, in the whole process, from importing those classes on meeting an op."""
    _mlir.globals.dialect_search_modules = []


def register_stablehlo_passes() -> None:
    """torch-mlir's pipeline for StableHLO holds passes that have no name until then."""
    from torch_mlir._mlir_libs import _stablehlo

    _stablehlo.register_stablehlo_passes()


def portable_artifact(module: ir.Module, version: str) -> bytes:
    """By StableHLO's own library, which the wheel holds. It changes `module`."""
    from torch_mlir._mlir_libs import _stablehlo

    return bytes(_stablehlo.serialize_portable_artifact(module, version))
