"""Offers the driver under the name `torch-mlir-opt`."""

import os
import shlex
import zlib
from collections.abc import Iterator
from pathlib import Path


def bindir() -> Path:
    """A folder to put first on PATH, in which `torch-mlir-opt` starts this Python's driver.

    It lies in the user's cache, since the script names the interpreter, which a wheel cannot know,
    and since site-packages may be read-only.
    """
    from torch_mlir_static.support import interpreter

    command = interpreter.command("from torch_mlir_static_opt import main; sys.exit(main())")
    script = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
    content = os.fsencode(script)
    failures = []
    for home in _homes():
        folder = home / f"bin-{zlib.crc32(content):08x}"
        try:
            _claim(home)
            _install(folder / "torch-mlir-opt", content)
        except OSError as error:
            failures.append(str(error))
        else:
            return folder
    raise OSError(f"no folder can hold the driver; set XDG_CACHE_HOME ({'; '.join(failures)})")


def _homes() -> Iterator[Path]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", ""), ".cache"))
    if cache.is_absolute():
        yield cache / "torch-mlir-static"

    import tempfile

    yield Path(tempfile.gettempdir(), f"torch-mlir-static-{os.getuid()}")


def _claim(home: Path) -> None:
    """What is in `home` will be run, so nobody else may be able to change it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = home.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(f"others can write to {home}")


def _install(path: Path, content: bytes) -> None:
    if os.access(path, os.X_OK) and path.read_bytes() == content:
        return
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}")
    draft.write_bytes(content)
    draft.chmod(0o755)
    draft.replace(path)
