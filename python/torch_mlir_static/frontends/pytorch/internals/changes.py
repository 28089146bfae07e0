"""What tells that a tensor, a dict or a module has changed."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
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


BOOKKEEPING = frozenset(
    {*vars(nn.Module()), *dir(nn.Module), "_flat_weights", "_flat_weights_names"}
    | {"_flat_weight_refs", "_all_weights", "_output_capturing_hooks_installed"}
) - {"training"}
"""The attributes that modules keep for their own machinery."""


@loud
def version(tensor: torch.Tensor) -> int | None:
    """None for a tensor made in inference mode, which counts no changes."""
    return None if tensor.is_inference() else tensor._version


@loud
def tensors_unchanged(tensors: tuple[torch.Tensor, ...]) -> Callable[[], bool]:
    """A quick test that distinct tensors keep their present layouts, dtypes and versions."""
    guards: Any = torch._C._dynamo.guards
    layouts = guards.TensorGuards(
        *tensors,
        dynamic_dims_sizes=[list(tensor.shape) for tensor in tensors],
        dynamic_dims_strides=[list(tensor.stride()) for tensor in tensors],
    )
    changes = operator.attrgetter("_version")
    versions, check = list(map(changes, tensors)), layouts.check
    return lambda: check(*tensors) and list(map(changes, tensors)) == versions


@loud
def dicts_unchanged(dicts: Sequence[dict[Any, Any]]) -> Callable[[], bool]:
    """A quick test that nothing has been stored in some dicts, or removed from them, since now."""
    guards: Any = torch._C._dynamo.guards
    root, watched = guards.RootGuardManager(), tuple(dicts)
    for index, holder in enumerate(watched):
        entry = root.tuple_getitem_manager(index, "", None, GuardManagerType.GUARD_MANAGER)
        entry.add_dict_version_guard(holder, [""], None)
    return functools.partial(root.check, watched)
