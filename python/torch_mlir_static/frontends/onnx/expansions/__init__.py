"""Replaces the ONNX ops that stock converts wrongly, or not at all, by `aten` ops."""

from torch_mlir import ir
from torch_mlir_static.targets import Target


def expand(module: ir.Module, target: Target) -> None:
    """Expand the ops of `module` whose types are resolved. Others are left to stock."""
