"""Every use of PyTorch's private names.

Nothing here has a fallback: if PyTorch moves a field, the result is an error that names it,
never a shorter list of guards.
"""

from torch_mlir_static.frontends.pytorch.internals.failing import moved

try:
    from torch_mlir_static.frontends.pytorch.internals.changes import (
        BOOKKEEPING,
        MEMBER_TABLES,
        VERSION,
        dicts_unchanged,
        tensors_unchanged,
        version,
    )
    from torch_mlir_static.frontends.pytorch.internals.exported import (
        dim_names,
        fixed,
        flatten_call,
        formula,
        guard_code,
        hint,
        is_bounded,
        most,
        result_paths,
        script_forward,
        symbol_name,
        unflatten_call,
    )
    from torch_mlir_static.frontends.pytorch.internals.hooks import (
        DATA_DEPENDENT_ERRORS,
        around_subgraphs,
        assert_tensor,
        check,
        intercepting_checks,
        is_in_model_code,
        is_traced,
        mutates,
        untraced,
    )
    from torch_mlir_static.frontends.pytorch.internals.importer import GraphImporter, NodeImporter
    from torch_mlir_static.frontends.pytorch.internals.names import (
        ASSERT_METADATA,
        ASSERT_SCALAR,
        ASSERTS,
        FUSED_ATTENTION,
        FUSED_ENCODER_LAYER,
        GROUPED_MM,
        IS_ALL_TRUE,
        IS_ANY_TRUE,
        ITEM,
        PACK,
        PYTHON_ASSERT,
        UNIQUE,
        UNPACK,
    )
    from torch_mlir_static.frontends.pytorch.internals.tracer import (
        Table,
        Tracer,
        all_decompositions,
        attribute_of,
        node_of,
        was_changed,
    )
except (ImportError, AttributeError) as error:
    raise moved(error) from error

__all__ = [
    "ASSERTS",
    "ASSERT_METADATA",
    "ASSERT_SCALAR",
    "BOOKKEEPING",
    "DATA_DEPENDENT_ERRORS",
    "FUSED_ATTENTION",
    "FUSED_ENCODER_LAYER",
    "GROUPED_MM",
    "IS_ALL_TRUE",
    "IS_ANY_TRUE",
    "ITEM",
    "MEMBER_TABLES",
    "PACK",
    "PYTHON_ASSERT",
    "UNIQUE",
    "UNPACK",
    "VERSION",
    "GraphImporter",
    "NodeImporter",
    "Table",
    "Tracer",
    "all_decompositions",
    "around_subgraphs",
    "assert_tensor",
    "attribute_of",
    "check",
    "dicts_unchanged",
    "dim_names",
    "fixed",
    "flatten_call",
    "formula",
    "guard_code",
    "hint",
    "intercepting_checks",
    "is_bounded",
    "is_in_model_code",
    "is_traced",
    "most",
    "mutates",
    "node_of",
    "result_paths",
    "script_forward",
    "symbol_name",
    "tensors_unchanged",
    "unflatten_call",
    "untraced",
    "version",
    "was_changed",
]
