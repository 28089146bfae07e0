"""Writing files whole or not at all, and modules without a second copy of their weights."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from torch_mlir_static.errors import InputError

if TYPE_CHECKING:
    from torch_mlir import ir

_BUFFER_BYTES = 1 << 20


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary stream that replaces the file at `path` once the block ends without an error.

    A symbolic link is followed and an existing file keeps its permissions. A device or a pipe,
    which cannot be replaced, is written directly. Raises `InputError` if writing fails.
    """
    check_writable(path)
    try:
        if _is_stream(Path(path)):
            with Path(path).open("ab", _BUFFER_BYTES) as stream:
                yield stream
        else:
            with _replacing(Path(path).resolve()) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write(path, error) from None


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


def save_module(module: ir.Module, path: str | os.PathLike[str], locations: bool = False) -> None:
    """Write `module` atomically: as bytecode if `path` ends in `.mlirbc`, else as text.

    Bytecode always holds the source locations; text does if `locations` is set.
    """
    with atomic(path) as stream:
        if Path(path).suffix.lower() == ".mlirbc":
            write_bytecode(module, stream)
        else:
            print_module(module, stream, locations)


def print_module(module: ir.Module, stream: BinaryIO, locations: bool = False) -> None:
    """Write `module` as text, piece by piece."""
    _write(module, stream, as_bytecode=False, locations=locations)


def write_bytecode(module: ir.Module, stream: BinaryIO) -> None:
    """Write `module` as bytecode, each weight straight from where it lies."""
    _write(module, stream, as_bytecode=True, locations=True)


def _write(module: ir.Module, stream: BinaryIO, as_bytecode: bool, locations: bool) -> None:
    """The bindings copy each weight first or, given a path, abort when the disk is full."""
    from torch_mlir_static import native

    failures: list[BaseException] = []

    def write(data: int, length: int) -> None:
        try:
            if not failures:
                stream.write((ctypes.c_char * length).from_address(data))
        except BaseException as error:  # It cannot pass through the C frames.
            failures.append(error)

    receiver = native.ByteReceiver(write)
    native.plugin.tmsWrite(native.op_handle(module), as_bytecode, locations, receiver)
    if failures:
        raise failures[0]


def _is_stream(path: Path) -> bool:
    """An open descriptor is one even if it leads to a file: its owner goes on writing there."""
    is_descriptor = path.match("/dev/std*") or path.match("/dev/fd/*") or path.match("/proc/*/fd/*")
    return path.exists() and (is_descriptor or not path.is_file())


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb", _BUFFER_BYTES) as stream:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}")
