"""Writing a module in pieces, without a second copy of its weights."""

import ctypes
from collections.abc import Callable
from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.ir import native


def write_bytecode(module: ir.Module, stream: BinaryIO) -> None:
    """Write `module` as bytecode, which always holds the source locations."""
    in_pieces(module, _writer(stream), as_bytecode=True)


def in_pieces(
    module: ir.Module | ir.Operation,
    receive: Callable[[int, int], object],
    as_bytecode: bool = False,
    locations: bool = False,
    generic: bool = False,
) -> None:
    """Call `receive` with the address and the length of each piece of the file.

    The bindings copy each weight first or, given a path, abort when the disk is full.
    """
    failures: list[BaseException] = []

    def guarded(address: int, length: int) -> None:
        try:
            if not failures:
                receive(address, length)
        except BaseException as error:  # It cannot pass through the C frames.
            failures.append(error)

    receiver = native.ByteReceiver(guarded)
    native.plugin.tmsWrite(native.op_handle(module), as_bytecode, locations, generic, receiver)
    if failures:
        raise failures[0]


def _writer(stream: BinaryIO) -> Callable[[int, int], object]:
    return lambda address, length: stream.write((ctypes.c_char * length).from_address(address))
