"""Writing a module in pieces, without a second copy of its weights."""

import ctypes
from collections.abc import Callable, Generator
from contextlib import closing
from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.ir import guarded, native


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
    guarded.check_undamaged()
    failures: list[BaseException] = []

    def receiving() -> Generator[None, native.Piece, None]:
        """No exception can pass through the C frames, and ctypes would drop it.

        A function would get that of Ctrl-C as it starts. A generator resumes inside its `try`.
        """
        try:
            while True:
                piece = yield
                receive(piece.address, piece.length)
        except GeneratorExit:
            return
        except BaseException as error:
            failures.append(error)
        while True:
            yield

    with closing(receiving()) as pieces:
        next(pieces)
        receiver = native.ByteReceiver(pieces.send)
        native.plugin.tmsWrite(native.op_handle(module), as_bytecode, locations, generic, receiver)
    if failures:
        raise failures[0]


def _writer(stream: BinaryIO) -> Callable[[int, int], object]:
    return lambda address, length: stream.write((ctypes.c_char * length).from_address(address))
