"""The checks that every model file gets before a frontend reads it."""

import stat
from pathlib import Path

from torch_mlir_static.errors import InputError

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def check(path: Path) -> None:
    """Raise `InputError` unless `path` is a readable file that may hold a model or its data."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: is {'a folder' if stat.S_ISDIR(mode) else 'not a file'}")
        with path.open("rb") as file:
            head = file.read(64)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: cannot be read: {reason}") from None
    if not head:
        raise InputError(f"{path}: the file is empty")
    if _LFS_POINTER in head:
        raise InputError(f"{path}: is a Git LFS pointer; run `git lfs pull` to get the real file")
