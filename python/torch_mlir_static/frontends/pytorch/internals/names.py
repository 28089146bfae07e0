"""The ops and functions of PyTorch whose names are private."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
from torch import _refs
from torch.utils import _pytree

from torch_mlir_static.frontends.pytorch.internals.namespace import AbsentOp, aten

ITEM = aten._local_scalar_dense.default
ASSERTS = (aten._assert_async.default, aten._assert_async.msg)
ASSERT_SCALAR = aten._assert_scalar.default
ASSERT_METADATA = aten._assert_tensor_metadata.default
IS_ALL_TRUE = aten._is_all_true.default
IS_ANY_TRUE = aten._is_any_true.default
UNIQUE = aten._unique2.default
CHECK_FACTORIZATION = aten._linalg_check_errors.default
PRINT = aten._print.default
GROUPED_MM = aten._grouped_mm.default
FUSED_ATTENTION = aten._native_multi_head_attention.default
FUSED_ENCODER_LAYER = aten._transformer_encoder_layer_fwd.default

STFT: Any = _refs.stft
ISTFT: Any = _refs.istft
PYTHON_ASSERT = torch._assert
PACK = torch._pack_padded_sequence
UNPACK = torch._pad_packed_sequence


def overloads(names: str) -> list[Any]:
    """The functional `aten` ops for words such as `add.Tensor`, or `sum` for all its overloads."""
    found = []
    for name in names.split():
        base, _, overload = name.partition(".")
        packet = getattr(aten, base)
        found += [
            getattr(packet, each) for each in ([overload] if overload else packet.overloads())
        ]
    return [op for op in found if not isinstance(op, AbsentOp) and not op._schema.is_mutable]


def composed(op: Any, *args: Any, **kwargs: Any) -> Any:
    """Run the C++ that composes `op` of other ops, although a trace would keep it whole."""
    return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)


def named_arguments(node: Any) -> dict[str, Any]:
    """Those that a node passes to an op of `torch.ops`. Empty for any other node."""
    if not isinstance(node.target, torch._ops.OpOverload):
        return {}
    names = [argument.name for argument in node.target._schema.arguments]
    return {**dict(zip(names, node.args, strict=False)), **node.kwargs}


def leaves(tree: Any) -> list[Any]:
    return _pytree.tree_leaves(tree)


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    return _pytree.tree_map(function, tree)


def register_quantized_ops() -> None:
    """A file may hold the ops of the PT2E flow, which exist only once their module is imported."""
    import_module("torch.ao.quantization.fx._decomposed")
