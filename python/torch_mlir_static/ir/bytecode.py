"""The resources in MLIR bytecode. See https://mlir.llvm.org/docs/BytecodeFormat/."""

from collections.abc import Iterator
from dataclasses import dataclass

MAGIC = b"ML\xefR"

_RESOURCES, _RESOURCE_OFFSETS = 5, 6
_IS_ALIGNED = 0x80
_BLOB = 0
_UNALIGNED_AND_EMPTY = b"\x01\x01"
"""The alignment 0 and the size 0, as varints."""
_VARINT_ONE = 3


def readable(data: bytes) -> bytes:
    """`data` with the alignment 1 for each empty resource. Anything else is returned as it is.

    An empty resource that was parsed from text, as `torch-mlir-import-onnx` writes them, is saved
    with the alignment 0, which MLIR's reader refuses.
    """
    try:
        places = list(_empty_resources(data)) if data.startswith(MAGIC) else []
    except (IndexError, ValueError):  # It is damaged, which MLIR's reader will say.
        return data
    if not places:
        return data
    mended = bytearray(data)
    for place in places:
        mended[place] = _VARINT_ONE
    return bytes(mended)


def first_resource(data: bytes) -> bytes:
    """The bytes of the first resource; none if there is no resource or it was elided."""
    section = _sections(data).get(_RESOURCES)
    if not section:
        return b""
    reader = _Reader(data, section.start)
    alignment, size = max(reader.varint(), 1), reader.varint()
    start = reader.place + -reader.place % alignment
    return data[start : start + size]


@dataclass
class _Reader:
    data: bytes
    place: int

    def byte(self) -> int:
        self.place += 1
        return self.data[self.place - 1]

    def varint(self) -> int:
        """The lowest set bit of the first byte gives the length. Without one, 8 bytes follow."""
        start, first = self.place, self.byte()
        length = (first & -first).bit_length() or 9
        self.place = start + length
        return int.from_bytes(self.data[start : self.place], "little") >> min(length, 8)


def _sections(data: bytes) -> dict[int, range]:
    reader = _Reader(data, len(MAGIC))
    reader.varint()  # The version.
    reader.place = data.index(0, reader.place) + 1  # The producer.
    sections = {}
    while reader.place < len(data):
        kind, length = reader.byte(), reader.varint()
        if kind & _IS_ALIGNED:
            alignment = max(reader.varint(), 1)
            reader.place += -reader.place % alignment
        sections[kind & ~_IS_ALIGNED] = range(reader.place, reader.place + length)
        reader.place += length
    return sections


def _empty_resources(data: bytes) -> Iterator[int]:
    sections = _sections(data)
    if _RESOURCES not in sections or _RESOURCE_OFFSETS not in sections:
        return
    place, table = sections[_RESOURCES].start, sections[_RESOURCE_OFFSETS]
    reader = _Reader(data, table.start)
    reader.varint()  # How many of the groups belong to no dialect.
    while reader.place < table.stop:
        _group, count = reader.varint(), reader.varint()
        for _ in range(count):
            _name, size, kind = reader.varint(), reader.varint(), reader.byte()
            if kind == _BLOB and size == 2 and data.startswith(_UNALIGNED_AND_EMPTY, place):
                yield place
            place += size
