"""Takes the weights out of a serialized model before protobuf parses, and so copies, them."""

from __future__ import annotations

from collections.abc import Iterator

import onnx

SMALL = 16384
"""Messages and tensors of up to this many bytes are left to protobuf."""

IN_MODEL_FILE = "\0model"
"""The `location` of a tensor whose bytes were left in the model's file. No file has this name."""

_MAX_DEPTH = 100  # protobuf's own limit.
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_RAW_DATA = 9
_CHILDREN = {
    # The fields, by number, through which each message can hold a tensor.
    "model": {7: "graph"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {},
}


def without_weights(data: memoryview) -> bytes:
    """The model `data`, with each large tensor as external data that points back into `data`.

    Raises `ValueError` if `data` is cut off or is no protobuf message.
    """
    return _skim(data, 0, len(data), "model", 0)


def external_stub(location: str, offset: int, length: int) -> onnx.TensorProto:
    stub = onnx.TensorProto(data_location=onnx.TensorProto.EXTERNAL)
    for key, value in {"location": location, "offset": offset, "length": length}.items():
        stub.external_data.add(key=key, value=str(value))
    return stub


def _skim(data: memoryview, start: int, end: int, message: str, depth: int) -> bytes:
    if depth > _MAX_DEPTH:
        raise ValueError("its graphs nest too deep")
    parts: list[bytes | memoryview] = []
    stub = b""
    for number, head, body, tail in _large_fields(data, start, end):
        if message == "tensor" and number == _RAW_DATA:
            parts.append(data[start:head])
            stub = external_stub(IN_MODEL_FILE, body, tail - body).SerializeToString()
        elif child := _CHILDREN[message].get(number):
            inner = _skim(data, body, tail, child, depth + 1)
            parts += [data[start:head], _encode(number << 3 | _BYTES), _encode(len(inner)), inner]
        else:
            continue
        start = tail
    # The stub comes last, since of two values of `data_location` the later one counts.
    return b"".join([*parts, data[start:end], stub])


def _large_fields(data: memoryview, at: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """The number of each large field, and where its tag starts, its content starts and it ends."""
    while at < end:
        head = at
        tag, at = _decode(data, at, end)
        if tag & 7 in (_VARINT, _BYTES):
            number, at = _decode(data, at, end)
            length = number if tag & 7 == _BYTES else 0
        elif tag & 7 in (_FIXED64, _FIXED32):
            length = 8 if tag & 7 == _FIXED64 else 4
        else:
            raise ValueError("it is not in protobuf's format")
        if at + length > end:
            raise ValueError(f"it ends {at + length - end} bytes early")
        if length > SMALL:
            yield tag >> 3, head, at, at + length
        at += length


def _decode(data: memoryview, at: int, end: int) -> tuple[int, int]:
    number = 0
    for index in range(at, min(at + 10, end)):
        number |= (data[index] & 0x7F) << 7 * (index - at)
        if data[index] < 0x80:
            return number, index + 1
    raise ValueError("it ends inside a number")


def _encode(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])
