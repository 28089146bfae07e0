"""Writes a module as text, and streams the weights in it.

MLIR's printer builds each resource as one hex string, and copies that. So the plugin leaves their
section empty, and it is filled here, byte for byte as MLIR would.
"""

import re
from typing import BinaryIO

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import resources, writing

_NO_RESOURCES = b"\n#-}\n"
_EMPTY_SECTION = b"\n{-#\n" + _NO_RESOURCES
_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_PAIRS_AT_ONCE = 1 << 16
"""So few that their digits stay in the processor's cache."""


def print_module(
    module: ir.Module, stream: BinaryIO, locations: bool = False, generic: bool = False
) -> None:
    """The `generic` form is the same in every version of MLIR."""
    held, end = b"", len(_EMPTY_SECTION)

    def receive(address: int, length: int) -> None:
        nonlocal held
        piece = resources.view(address, length, None)
        if length > end:
            stream.write(held)
            stream.write(piece[:-end])
            held = b""
        held += piece[-end:]

    writing.in_pieces(module, receive, locations=locations, generic=generic)
    if held.endswith(_EMPTY_SECTION) and (blobs := resources.of(module)):
        stream.write(held.removesuffix(_NO_RESOURCES))
        _write_resources(blobs, module.context, stream)
        held = _NO_RESOURCES
    stream.write(held)


def _write_resources(
    blobs: list[resources.Resource], context: ir.Context, stream: BinaryIO
) -> None:
    digits = np.frombuffer(_hex(np.arange(1 << 16, dtype=np.uint16).data), np.uint32)
    before = b"  dialect_resources: {\n    builtin: {\n"
    for name, alignment, data in blobs:
        key = name if _BARE_NAME.fullmatch(name) else str(ir.StringAttr.get(name, context))
        start = _hex(memoryview(alignment.to_bytes(4, "little")))
        stream.write(b'%s      %s: "0x%s' % (before, key.encode(), start))
        pairs = np.frombuffer(data, np.uint16, len(data) // 2)
        for first in range(0, len(pairs), _PAIRS_AT_ONCE):
            stream.write(digits.take(pairs[first : first + _PAIRS_AT_ONCE], mode="wrap").data)
        stream.write(_hex(data[pairs.nbytes :]) + b'"')
        before = b",\n"
    stream.write(b"\n    }\n  }")


def _hex(data: memoryview) -> bytes:
    return data.hex().upper().encode()
