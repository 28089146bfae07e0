"""Brings each output type to linalg on tensors, for the engines that take that."""

from collections.abc import Callable

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static import backends
from torch_mlir_static.backends import Backend, lowering
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes import simplify
from torch_mlir_static.run.engines import Function, weights

_MESSAGE_LENGTH = 300


def run_passes(module: ir.Module, pipeline: str) -> None:
    manager = PassManager.parse(f"builtin.module({pipeline})", module.context)
    manager.enable_verifier(False)  # After each pass, it would take longer than most of them.
    try:
        manager.run(module.operation)
        module.operation.verify()
    except ir.MLIRError as error:
        lines = [
            f"{Origin.of(found.location)}: {found.message[:_MESSAGE_LENGTH]}"
            for found in error.error_diagnostics[:3]
        ]
        raise LoweringError("\n".join(lines)) from None


def new_context() -> ir.Context:
    """A context that can parse every output type."""
    context = ops.new_context()
    context.load_all_available_dialects()
    ops.load_back_end_dialects(context)
    return context


def as_linalg(
    module: ir.Module, backend: Backend, compile: Callable[[ir.Module], Function]
) -> Function:
    """Use `module` up to give `compile` linalg whose weights are arguments, and bind those."""
    if not backend.converts:
        backend = backends.named("linalg")
        simplify.simplify(module)
        simplify.decompose(module, backend.kept_ops)
        module = lowering.lower(module, backend)
    hoisted = weights.hoist(module)
    backend.to_linalg(module)
    for op in ops.walk(module):
        if op.name.startswith(("tosa.", "stablehlo.", "chlo.", "torch.")):
            raise LoweringError(f"{Origin.of(op.location)}: {op.name} has no lowering to loops")
    function = compile(module)
    return lambda inputs: function([*inputs, *hoisted])
