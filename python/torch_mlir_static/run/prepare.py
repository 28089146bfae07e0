"""Brings each output type to linalg on tensors, which both engines take."""

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.origins import Origin
from torch_mlir_static.run import scatter
from torch_mlir_static.targets import Target

_TO_LINALG = {
    Target.TOSA: "func.func(tosa-to-scf,tosa-optional-decompositions,"
    "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf},tosa-to-linalg,tosa-to-tensor,"
    "tosa-to-arith{include-apply-rescale}),stablehlo-convert-to-signless,canonicalize",
    Target.STABLEHLO: "func.func(stablehlo-aggressive-simplification),"
    "stablehlo-legalize-to-linalg,stablehlo-convert-to-signless,canonicalize",
}
_MESSAGE_LENGTH = 300


def run_passes(module: ir.Module, pipeline: str) -> None:
    manager = PassManager.parse(f"builtin.module({pipeline})", module.context)
    try:
        manager.run(module.operation)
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
    # These dialects are registered only by running a pass that needs them.
    empty = ir.Module.parse("func.func private @f()", context)
    run_passes(empty, "func.func(convert-torch-to-tmtensor,convert-torch-to-stablehlo)")
    return context


def lower_torch(module: ir.Module) -> ir.Module:
    """The torch dialect has no engine of its own: it runs as linalg."""
    from torch_mlir_static import legalize, lowering, pipeline

    pipeline.simplify(module)
    pipeline.decompose(module, legalize.kept_ops(Target.LINALG))
    return lowering.lower(module, Target.LINALG)


def to_linalg(module: ir.Module, target: Target) -> None:
    if target is Target.STABLEHLO:
        scatter.expand_all(module)
    if target in _TO_LINALG:
        run_passes(module, _TO_LINALG[target])
    for op in ops.walk(module):
        if op.name.startswith(("tosa.", "stablehlo.", "chlo.", "torch.")):
            raise LoweringError(f"{Origin.of(op.location)}: {op.name} has no lowering to loops")
