"""Rewrites what a back end lacks, rejects or gets wrong into `aten` ops that it lowers well."""

from torch_mlir import ir

from torch_mlir_static.targets import Target


def kept_ops(target: Target) -> tuple[str, ...]:
    return ()


def run(module: ir.Module, target: Target) -> None:
    pass
