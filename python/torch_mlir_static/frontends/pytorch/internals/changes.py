"""What tells that a tensor, a dict or a module has changed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Sequence
from typing import Any

import torch
from torch import nn
from torch._dynamo.guards import GuardManagerType

from torch_mlir_static.frontends.pytorch.internals.failing import loud
from torch_mlir_static.guards.expressions import Op

VERSION = Op("{0}._version", "{0}._version")
"""Reads the counter of a tensor's in-place changes."""


MEMBER_TABLES = ("_modules", "_parameters", "_buffers")
"""The entries of a module's `__dict__` that hold its submodules, parameters and buffers."""


_RECORDING_HOOKS = "transformers.utils.output_capturing"

BOOKKEEPING = frozenset(
    {*vars(nn.Module()), *dir(nn.Module), "_flat_weights", "_flat_weights_names"}
    | {"_flat_weight_refs", "_all_weights", "_output_capturing_hooks_installed"}
) - {"training"}
"""The attributes that modules keep for their own machinery."""


@loud
def hook_tables(module: nn.Module) -> list[dict[int, Any]]:
    """The dicts of the hooks that run around a module's `forward`."""
    shared = nn.modules.module
    own = [vars(module)[name] for name in ("_forward_pre_hooks", "_forward_hooks")]
    return [shared._global_forward_pre_hooks, shared._global_forward_hooks, *own]


def hooks_of(module: nn.Module) -> list[Any]:
    """Without those that transformers adds on a first call, which only record."""
    hooks = (hook for table in hook_tables(module) for hook in table.values())
    return [hook for hook in hooks if getattr(hook, "__module__", "") != _RECORDING_HOOKS]


@loud
def version(tensor: torch.Tensor) -> int | None:
    """None for a tensor made in inference mode, which counts no changes."""
    return None if tensor.is_inference() else tensor._version


@loud
def tensors_unchanged(
    tensors: tuple[torch.Tensor, ...], strided: Container[int]
) -> Callable[[], bool]:
    """A quick test that distinct tensors keep their present shapes, dtypes and versions.

    Those whose id is in `strided` must keep their strides too, which takes longer to test.
    """
    root, entries = _guard_tree(len(tensors))
    for entry, tensor in zip(entries, tensors, strict=True):
        strides = tensor.stride() if id(tensor) in strided else (None,) * tensor.dim()
        layout = list(tensor.shape), list(strides)
        kind = type(tensor), torch._C._dispatch_keys(tensor)
        entry.add_tensor_match_guard(tensor, *layout, "", [""], None, *kind)
        counter = entry.getattr_manager("_version", "", None, GuardManagerType.GUARD_MANAGER)
        counter.add_equals_match_guard(tensor._version, [""], None)
    return functools.partial(root.check, tensors)


@loud
def dicts_unchanged(dicts: Sequence[dict[Any, Any]]) -> Callable[[], bool]:
    """A quick test that nothing has been stored in some dicts, or removed from them, since now.

    It never holds where Python would not tell, which leaves the answer to the slow tests.
    """
    return _versions_unchanged(dicts) if _attributes_change_versions() else lambda: False


@functools.cache
def _attributes_change_versions() -> bool:
    """In Python 3.13.0, an object's `__dict__` keeps its version when an attribute is set."""
    holder = type("Holder", (), {})()
    holder.value = 0
    is_unchanged = _versions_unchanged([vars(holder)])
    holder.value = 1
    return not is_unchanged()


def _versions_unchanged(dicts: Sequence[dict[Any, Any]]) -> Callable[[], bool]:
    root, entries = _guard_tree(len(dicts))
    for entry, holder in zip(entries, dicts, strict=True):
        entry.add_dict_version_guard(holder, [""], None)
    return functools.partial(root.check, tuple(dicts))


def _guard_tree(length: int) -> tuple[Any, list[Any]]:
    """Dynamo's C++ checker for a tuple, and the place for the guards of each item."""
    guards: Any = torch._C._dynamo.guards
    root, plain = guards.RootGuardManager(), GuardManagerType.GUARD_MANAGER
    return root, [root.tuple_getitem_manager(index, "", None, plain) for index in range(length)]
