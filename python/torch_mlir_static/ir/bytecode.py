"""The strings and resources in MLIR bytecode. See https://mlir.llvm.org/docs/BytecodeFormat/."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

MAGIC = b"ML\xefR"
PADDING = b"\x07\x01"
"""An empty section of a kind that the reader ignores at the top level."""

STRINGS, RESOURCES, RESOURCE_OFFSETS = 0, 5, 6
"""Kinds of section."""
_IS_ALIGNED = 0x80
_UNALIGNED_AND_EMPTY = b"\x01\x01"
"""The alignment 0 and the size 0, as varints."""
_VARINT_ONE = 3


def readable(data: bytes) -> bytes:
    """`data` without what MLIR or its bindings cannot read. If there is none, `data` itself.

    An empty resource that was parsed from text, as `torch-mlir-import-onnx` writes them, is saved
    with the alignment 0, which MLIR's reader refuses. A name that is not UTF-8 ends Python.
    """
    try:
        sections = _sections(data)
        changes = dict.fromkeys(_empty_resources(data, sections), _VARINT_ONE)
        changes |= dict.fromkeys(_undecodable(data, sections.get(STRINGS, range(0))), ord("?"))
    except (IndexError, ValueError):  # It is damaged, which MLIR's reader will say.
        return data
    if not changes:
        return data
    mended = bytearray(data)
    for place, byte in changes.items():
        mended[place] = byte
    return bytes(mended)


@dataclass
class Reader:
    data: bytes | memoryview
    place: int = 0

    def byte(self) -> int:
        self.place += 1
        return self.data[self.place - 1]

    def varint(self) -> int:
        """The lowest set bit of the first byte gives the length. Without one, 8 bytes follow."""
        start, first = self.place, self.byte()
        length = (first & -first).bit_length() or 9
        self.place = start + length
        return int.from_bytes(self.data[start : self.place], "little") >> min(length, 8)


def first_section(data: bytes) -> int:
    """Where the first section's header is, after the version and the producer."""
    reader = Reader(data, len(MAGIC))
    reader.varint()
    return data.index(0, reader.place) + 1


def section_at(header: memoryview, place: int) -> tuple[int, range]:
    """The kind and the extent of the section whose `header` is at `place` in the file."""
    reader = Reader(header)
    kind, length = reader.byte(), reader.varint()
    alignment = max(reader.varint(), 1) if kind & _IS_ALIGNED else 1
    start = place + reader.place
    start += -start % alignment
    return kind & ~_IS_ALIGNED, range(start, start + length)


def resource_entries(offsets: bytes) -> Iterator[tuple[int, int]]:
    """For each resource, the number of its name among the strings and the size of its entry."""
    reader = Reader(offsets)
    if offsets:
        reader.varint()  # How many of the groups belong to no dialect.
    while reader.place < len(offsets):
        _group, count = reader.varint(), reader.varint()
        for _ in range(count):
            name, size, _kind = reader.varint(), reader.varint(), reader.byte()
            yield name, size


def strings(section: bytes) -> list[bytes]:
    """The section lists their lengths from the last to the first. Each ends in a zero."""
    reader = Reader(section)
    lengths = [reader.varint() for _ in range(reader.varint())]
    starts = list(accumulate(reversed(lengths), initial=reader.place))
    return [section[start : stop - 1] for start, stop in pairwise(starts)]


def _sections(data: bytes) -> dict[int, range]:
    sections, place = {}, first_section(data)
    while place < len(data):
        kind, section = section_at(memoryview(data)[place:], place)
        sections[kind], place = section, section.stop
    return sections


def _undecodable(data: bytes, section: range) -> Iterator[int]:
    """The places of the bytes in strings that are not UTF-8."""
    reader = Reader(memoryview(data)[: section.stop], section.start)
    for _ in range(reader.varint()):
        reader.varint()
    text = data[reader.place : section.stop]
    mended = text.decode(errors="surrogateescape").encode(errors="replace")
    if mended != text:
        yield from (reader.place + n for n, byte in enumerate(text) if mended[n] != byte)


def _empty_resources(data: bytes, sections: dict[int, range]) -> Iterator[int]:
    if RESOURCES not in sections or RESOURCE_OFFSETS not in sections:
        return
    place, table = sections[RESOURCES].start, sections[RESOURCE_OFFSETS]
    for _, size in resource_entries(data[table.start : table.stop]):
        if size == 2 and data.startswith(_UNALIGNED_AND_EMPTY, place):
            yield place
        place += size
