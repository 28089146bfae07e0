"""From a frontend's IR to torch IR that is as static as it gets and that a back end can take."""

from collections.abc import Collection

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import ops, pass_runner, signatures
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes import mutation
from torch_mlir_static.passes.loops import unroll
from torch_mlir_static.program import Pass, Program

_NORMALIZE = (
    "torch-adjust-calling-conventions,"
    "func.func(torch-match-quantized-custom-ops,torch-recompose-complex-ops)"
)


def simplify(module: ir.Module, entries: Collection[str] = ()) -> None:
    """Inline calls, give tensors value semantics, and resolve. Nothing is decomposed.

    `entries` names the functions that are called from outside: by default the one entry function.
    """
    inline(module, entries or [ops.symbol(ops.entry_function(module))])
    passes.resolve(module)
    signatures.flatten_results(module)
    passes.run_stock(module, _NORMALIZE, "normalizing")
    if passes.count_mutable(module) or _holds_flash_attention(module):
        mutation.remove(module)
    passes.canonicalize(module)


def decompose(module: ir.Module, keep: Collection[str] = ()) -> None:
    """Decompose and resolve until nothing changes, then refine the signatures."""
    before = [TensorType.of(result) for result in signatures.results(module)]
    passes.decompose(module, keep)
    _check_results(module, before)
    # A loop whose tensors grow has no static type until it is unrolled.
    if passes.count_dynamic(module) and ops.find(module, "torch.prim.Loop") and unroll(module):
        simplify(module)
        passes.decompose(module, keep)
    passes.refine_signatures(module)


def _simplify(program: Program) -> None:
    """Inline calls, give tensors value semantics, and resolve"""
    simplify(program.module, [entry.name for entry in program.entries])


def _decompose(program: Program) -> None:
    """Decompose and resolve until nothing changes, then refine signatures"""
    decompose(program.module, program.target.kept_ops)


SIMPLIFY = Pass("simplify", _simplify, "resolving shapes")
DECOMPOSE = Pass("decompose", _decompose, "resolving shapes")


def _check_results(module: ir.Module, before: list[TensorType | None]) -> None:
    """Some of torch-mlir's decompositions change an op's type, which a cast would hide."""
    for old, result in zip(before, signatures.results(module), strict=True):
        new = TensorType.of(result)
        if old is not None and new is not None and old.contradicts(new):
            raise LoweringError(
                f"torch-mlir decomposes the model wrongly: the result at "
                f"{Origin.of(result.location)} is {old}, and would become {new}"
            )


def _holds_flash_attention(module: ir.Module) -> bool:
    """torch-mlir turns this one `torch.operator` into a known op while it removes mutation."""
    names = map(ops.name_of, ops.find(module, "torch.operator"))
    return "aten._scaled_dot_product_flash_attention_for_cpu" in names


def inline(module: ir.Module, entries: Collection[str]) -> None:
    """A function that is called becomes part of its callers, and needs no pins of its own."""
    functions = list(ops.functions(module))
    if len(functions) == 1:
        return
    called = signatures.callees(module)
    for function in functions:
        name, attributes = ops.symbol(function), function.attributes
        if name in called and name not in entries:
            attributes["sym_visibility"] = ir.StringAttr.get("private", module.context)
        elif name in entries and "sym_visibility" in attributes:
            del attributes["sym_visibility"]
    # By default the inliner canonicalizes, with torch-mlir's folds.
    pass_runner.run(module, 'inline{default-pipeline=""},symbol-dce', "inlining")
