"""StableHLO's portable artifact, in the version that every consumer since 1.0 reads."""

from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import internals, modules, ops
from torch_mlir_static.rewrite import Node, rule

VERSION = "1.0.0"


@rule("tan", "stablehlo")
def tangent(node: Node[ir.Value], x: ir.Value) -> ir.Value:
    """tan(x) -> sine(x) / cosine(x), as StableHLO has it only since 1.4"""
    pair = [node.builder.create(f"stablehlo.{f}", [x.type], [x]).result for f in ("sine", "cosine")]
    return node.builder.create("stablehlo.divide", [x.type], pair).result


def write(module: ir.Module, stream: BinaryIO) -> None:
    """The entry point is called `main` there, as XLA demands."""
    module = modules.clone(module)
    if len(functions := list(ops.functions(module))) == 1:
        ir.SymbolTable.set_symbol_name(functions[0], "main")
    try:
        stream.write(internals.portable_artifact(module, VERSION))
    except (ValueError, ir.MLIRError):
        raise LoweringError(
            f"the module is not pure StableHLO {VERSION}, so it has no .vhlo form; one with a "
            "dynamic shape or a number as an argument seldom is"
        ) from None
