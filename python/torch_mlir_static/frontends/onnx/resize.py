"""ONNX's Resize and Upsample."""

from torch_mlir import ir

from torch_mlir_static.targets import Target


def expand_resize(module: ir.Module, target: Target) -> None:
    pass
