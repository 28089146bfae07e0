"""The blobs behind `dense_resource` attributes.

The C API cannot give their bytes, but writing bytecode shows where they lie.
"""

import ctypes
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from torch_mlir import ir

from torch_mlir_static.ir import bytecode, writing

_LARGE_PIECE = 1 << 16
"""The plugin gathers smaller pieces, and hands on the others where they lie."""


class Resource(NamedTuple):
    name: str
    alignment: int
    data: memoryview
    """A large blob is not copied. The view keeps its context alive."""


def of(root: ir.Module | ir.Operation) -> list[Resource]:
    """The resources that `root` refers to, but for those that were elided."""
    sections = _Sections(root.context)
    writing.in_pieces(root, sections.receive, as_bytecode=True)
    table = b"".join(sections.parts[bytecode.RESOURCE_OFFSETS])
    entries = list(bytecode.resource_entries(table))
    names = bytecode.strings(b"".join(sections.parts[bytecode.STRINGS])) if entries else []
    stream = _Stream(sections.parts[bytecode.RESOURCES])
    return [
        Resource(names[name].decode(errors="surrogateescape"), *stream.blob(size))
        for name, size in entries
        if size
    ]


def write_hollow(root: ir.Module | ir.Operation, file: BinaryIO) -> None:
    """Write bytecode with a hole for each large blob, which reads as zeros and takes no space."""
    sections = _Sections(root.context)

    def receive(address: int, length: int) -> None:
        sections.receive(address, length)
        if sections.is_blob(length):
            file.seek(length, os.SEEK_CUR)
        else:
            file.write(view(address, length, None))

    writing.in_pieces(root, receive, as_bytecode=True)


def view(address: int, size: int, owner: object) -> memoryview:
    """Memory that belongs to `owner`, which it keeps alive."""
    buffer: Any = (ctypes.c_char * size).from_address(address)
    buffer.owner = owner
    return memoryview(buffer).cast("B").toreadonly()


class _Sections:
    """Keeps the pieces of the sections that tell of resources. No piece ends inside a header."""

    _KEPT = (bytecode.STRINGS, bytecode.RESOURCES, bytecode.RESOURCE_OFFSETS)

    def __init__(self, context: ir.Context) -> None:
        self.parts: dict[int, list[memoryview]] = defaultdict(list)
        self._context = context
        self._received, self._kind, self._section = 0, -1, range(0)

    def is_blob(self, length: int) -> bool:
        """Whether the last piece, of this length, is a blob where it lies."""
        return self._kind == bytecode.RESOURCES and length >= _LARGE_PIECE

    def receive(self, address: int, length: int) -> None:
        piece, start = view(address, length, self._context), self._received
        self._received += length
        place = start or bytecode.first_section(bytes(piece))
        while place < self._received:
            if place >= self._section.stop:
                self._kind, self._section = bytecode.section_at(piece[place - start :], place)
            part = piece[max(self._section.start, place) - start : self._section.stop - start]
            if self._kind in self._KEPT and part:
                is_blob = self.is_blob(length)
                self.parts[self._kind].append(part if is_blob else memoryview(bytes(part)))
            place = self._section.stop


class _Stream:
    """Reads the section of resources, in which a blob never straddles two parts."""

    def __init__(self, parts: list[memoryview]) -> None:
        self._parts, self._rest = iter(parts), memoryview(b"")

    def blob(self, entry_size: int) -> tuple[int, memoryview]:
        """An entry is the alignment, the size, padding, and the data."""
        pieces = list(self._take(entry_size))
        header = bytecode.Reader(pieces[0])
        alignment, size = header.varint(), header.varint()
        return max(alignment, 1), pieces[-1][len(pieces[-1]) - size :]

    def _take(self, count: int) -> Iterator[memoryview]:
        while count:
            self._rest = self._rest or next(self._parts)
            piece, self._rest = self._rest[:count], self._rest[count:]
            count -= len(piece)
            yield piece
