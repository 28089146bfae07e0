"""Writing a module as text or bytecode, without a second copy of its weights."""

import ctypes
import os
from pathlib import Path
from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.ir import native
from torch_mlir_static.support.files import atomic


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
    failures: list[BaseException] = []

    def write(data: int, length: int) -> None:
        try:
            if not failures:
                stream.write((ctypes.c_char * length).from_address(data))
        except BaseException as error:  # It cannot pass through the C frames.
            failures.append(error)

    receiver = native.ByteReceiver(write)
    native.plugin.tmsWrite(native.op_handle(module), as_bytecode, locations, False, receiver)
    if failures:
        raise failures[0]
