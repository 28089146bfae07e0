"""From torch IR to a back end's IR."""

from torch_mlir import ir

from torch_mlir_static import legalize, passes, stock
from torch_mlir_static.targets import Target


def lower(module: ir.Module, target: Target) -> ir.Module:
    if target is Target.TORCH:
        return module
    lowered = passes.clone(module)
    legalize.run(lowered, target)
    stock.run(lowered, f"torch-backend-to-{target}-backend-pipeline", f"lowering to {target}")
    return lowered
