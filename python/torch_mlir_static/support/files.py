"""Writing files whole or not at all."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from typing_extensions import Self

from torch_mlir_static.errors import InputError

_BUFFER_BYTES = 1 << 20


def in_memory(name: str) -> int:
    """The descriptor of a new file in memory. conda's Python has no `os.memfd_create`."""
    close_on_exec = 1
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), close_on_exec)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary stream that replaces the file at `path` once the block ends without an error.

    A symbolic link is followed and an existing file keeps its permissions. A device or a pipe,
    which cannot be replaced, is written directly. Raises `InputError` if writing fails.
    """
    with Drafts() as drafts, drafts.open(path) as stream:
        yield stream


class Drafts:
    """`atomic` for several files: when the block ends, all are replaced or none is."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}

    @contextmanager
    def open(self, path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
        check_writable(path)
        with _explaining(path):
            if _is_stream(Path(path)):
                with Path(path).open("ab", _BUFFER_BYTES) as stream:
                    yield stream
                return
            target = Path(path).resolve()
            draft = self._drafts[target] = _hidden_beside(target)
            with draft.open("xb", _BUFFER_BYTES) as stream:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield stream

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if self._drafts and failure is None:
                self._replace_all()
        finally:
            for draft in self._drafts.values():
                draft.unlink(missing_ok=True)

    def _replace_all(self) -> None:
        with ExitStack() as undo:
            for number, (target, draft) in enumerate(self._drafts.items(), 1):
                with _explaining(target):
                    if number < len(self._drafts):  # Nothing can fail after the last.
                        undo.enter_context(_set_aside(target))
                    draft.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` if `atomic(path)` is bound to fail, so that no long work is wasted."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise OSError(errno.EISDIR, "it is a folder")
        if Path(path).exists():
            if not os.access(path, os.W_OK):
                raise OSError(errno.EACCES, "it is read-only")
        elif target.is_symlink():
            raise OSError(errno.ELOOP, "it is a loop of symbolic links")
        elif not target.parent.is_dir():
            raise OSError(errno.ENOENT, f"there is no folder {target.parent}")
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write `text` atomically, as UTF-8."""
    with atomic(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))


def _is_stream(path: Path) -> bool:
    """An open descriptor is one even if it leads to a file: its owner goes on writing there."""
    is_descriptor = path.match("/dev/std*") or path.match("/dev/fd/*") or path.match("/proc/*/fd/*")
    return path.exists() and (is_descriptor or not path.is_file())


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")


@contextmanager
def _set_aside(target: Path) -> Iterator[None]:
    """If the block fails, `target` is again what it was."""
    old = target.rename(_hidden_beside(target)) if target.exists() else None
    try:
        yield
    except BaseException:
        target.unlink(missing_ok=True)
        if old:
            old.rename(target)
        raise
    if old:
        old.unlink()


@contextmanager
def _explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error) from None


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}")
