"""The passes of `compile`, on a module that the driver has parsed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from torch_mlir import ir

from torch_mlir_static import backends, compiler, passes
from torch_mlir_static.cli.values import parse_pins
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.frontends import mlir
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Program

PASSES = {f"torch-static-{step.name}": step for step in compiler.PASSES}


def has_work(module: ir.Module) -> bool:
    return next(ops.functions(module), None) is not None


def start(
    module: ir.Module,
    text: bytes,
    target: str = "torch",
    input_shape: Iterable[str] = (),
    dim: Iterable[str] = (),
    max_dim: Iterable[str] = (),
    pad: bool = False,
    allow_dynamic: bool = False,
    runtime_asserts: bool = False,
) -> Program:
    """`text` is the input as written, which has the names of the arguments."""
    request = Request(
        target=backends.named(target),
        pins=parse_pins(input_shape, dim, max_dim),
        pad=pad,
        static=not allow_dynamic,
        runtime_asserts=runtime_asserts,
    )
    unpinned = passes.clone(module)
    with _without_diagnostics(module.context):
        return mlir.adopt(module, request, lambda: unpinned, text)


def run(name: str, program: Program) -> None:
    with _without_diagnostics(program.module.context):
        PASSES[name].run(program)


@contextmanager
def _without_diagnostics(context: ir.Context) -> Iterator[None]:
    """These passes try things on copies, and their own errors say what went wrong."""
    context.emit_error_diagnostics = False
    try:
        yield
    except ir.MLIRError as error:
        raise LoweringError(str(error)) from None
    finally:
        context.emit_error_diagnostics = True
