"""From whatever the caller has to torch-dialect IR with pinned arguments."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends import files
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Pass, Program
from torch_mlir_static.support import extras

if TYPE_CHECKING:
    from torch_mlir_static.frontends.request import Request

_BY_SUFFIX = {".onnx": "onnx", ".pt2": "pytorch", ".mlir": "mlir", ".mlirbc": "mlir"}
_EXTRAS = {"onnx": "onnx", "pytorch": "torch"}
"""The extra that a frontend needs, which is also the name of the package that it brings."""


def load(model: Any, request: Request) -> Program:
    """Import `model` with the frontend for its kind, and pin its inputs."""
    if isinstance(model, str | os.PathLike):
        model = Path(os.fsdecode(model))
        name = _frontend_for_file(model)
    else:
        name = _frontend_for_object(model)
    source: Program = frontend(name).load(model, request)
    return source


def decomposable(model: Any, ops: Collection[str]) -> frozenset[str]:
    """Those of the source's `ops` that `Request.decomposed` may name."""
    is_file = isinstance(model, str | os.PathLike)
    name = _frontend_for_file(Path(os.fsdecode(model))) if is_file else _frontend_for_object(model)
    return frontend(name).decomposable(ops) if name == "pytorch" else frozenset()


def frontend(name: str) -> ModuleType:
    """Import a frontend, and with it the library that only it needs."""
    extra = _EXTRAS.get(name)
    if extra and find_spec(extra) is None:
        raise InputError(f"this model needs the {extra!r} extra: {extras.install(extra)}")
    return import_module(f"{__name__}.{name}")


def onnx_ops(module: ir.Module) -> list[ir.Operation]:
    found = ops.find(module, "torch.operator")
    return [op for op in found if ops.name_of(op).startswith("onnx.")]


def _onnx_pass(name: str, summary: str, activity: str) -> Pass:
    """The pass in `onnx/<name>.py`. A module without ONNX operators does not need that extra."""

    def run(program: Program) -> None:
        if onnx_ops(program.module):
            getattr(frontend("onnx"), name).run(program)

    run.__doc__ = summary
    return Pass(f"{name}-onnx", run, f"{activity} ONNX operators")


ONNX_PASSES = (
    _onnx_pass("resolve", "Resolve the shapes of ONNX ops, before their conversion", "resolving"),
    _onnx_pass("expand", "Turn the ONNX ops that torch-mlir gets wrong into aten ops", "expanding"),
    _onnx_pass("convert", "Convert the other ONNX ops, or name those that fail", "converting"),
)


def _frontend_for_file(path: Path) -> str:
    files.check(path)
    if path.suffix.lower() not in _BY_SUFFIX:
        raise InputError(f"{path}: unknown kind of file; use one of {', '.join(_BY_SUFFIX)}")
    return _BY_SUFFIX[path.suffix.lower()]


def _frontend_for_object(model: object) -> str:
    if isinstance(model, bytes) or _is_a(model, "torch_mlir.ir", "Module"):
        return "mlir"
    if _is_a(model, "onnx", "ModelProto"):
        return "onnx"
    if callable(model) or _is_a(model, "torch.export", "ExportedProgram"):
        return "pytorch"
    raise InputError(
        f"cannot compile a {type(model).__name__}; give an nn.Module, a function, an "
        "ExportedProgram, an onnx.ModelProto, an ir.Module or the path of a model file"
    )


def _is_a(model: object, module: str, name: str) -> bool:
    """`isinstance` without an import: no instance exists of a class that was never loaded."""
    return isinstance(model, getattr(sys.modules.get(module), name, ()))
