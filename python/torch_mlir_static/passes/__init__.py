"""The passes on torch IR. Those here change a module or a function in place."""

from torch_mlir_static.ir.modules import clone, count_dynamic, count_mutable, count_ops
from torch_mlir_static.passes.folding import (
    MAX_ELEMENTS,
    add_resolve,
    canonicalize,
    decompose,
    refine_signatures,
    resolve,
    run_stock,
)

__all__ = [
    "MAX_ELEMENTS",
    "add_resolve",
    "canonicalize",
    "clone",
    "count_dynamic",
    "count_mutable",
    "count_ops",
    "decompose",
    "refine_signatures",
    "resolve",
    "run_stock",
]
