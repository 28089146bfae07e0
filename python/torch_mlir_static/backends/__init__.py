"""The output types. Each folder but `rules` is one, with its record as `BACKEND`.

A folder whose type has versions or suffixes also has a function `variant(name)`.
"""

import pkgutil
import re
from enum import Enum
from importlib import import_module

from torch_mlir_static.backends.record import Backend
from torch_mlir_static.errors import InputError

__all__ = ["Backend", "named", "plain"]

_FOLDERS = [
    item.name for item in pkgutil.iter_modules(__path__) if item.ispkg and item.name != "rules"
]


def named(spec: object) -> Backend:
    """The back end for a name in any of torch-mlir's spellings, or for its `OutputType`."""
    if isinstance(spec, Backend):
        return spec
    name = str(spec.value if isinstance(spec, Enum) else spec).strip().lower().replace("_", "-")
    folder = re.split("[-+]", name)[0]
    if folder in _FOLDERS:
        home = import_module(f"{__name__}.{folder}")
        if name in (folder, home.BACKEND.name):
            return home.BACKEND  # type: ignore[no-any-return]
        if hasattr(home, "variant"):
            return home.variant(name)  # type: ignore[no-any-return]
    known = (spelling for backend in plain() for spelling in (backend.name, *backend.variants))
    raise InputError(f"unknown output type {name!r}; use {', '.join(known)}")


def plain() -> list[Backend]:
    """Each folder's output type without a version or suffix."""
    return sorted(map(named, _FOLDERS), key=lambda backend: backend.place)
