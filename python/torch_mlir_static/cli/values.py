"""Pins as they are written on a command line."""

import re
from collections.abc import Iterable

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.ir.types import Shape

_SIZE = re.compile(r"[+-]?[0-9]{1,30}")
_FREE = ("?", "none")


def parse_pins(shapes: Iterable[str], dims: Iterable[str]) -> Pins:
    """The pins that the values of `--input-shape` and `--dim` stand for."""
    return Pins(_input_shapes(shapes), _dims(dims))


def _input_shapes(pins: Iterable[str]) -> dict[str | int, Shape]:
    """A second pin of an input may fill the first one's free dims."""
    shapes: dict[str | int, Shape] = {}
    for pin in pins:
        name, _, text = pin.rpartition(":")  # A name may hold a colon, and a shape never does.
        if not name:
            raise InputError(f"--input-shape {pin!r}: write NAME:SHAPE, as in input_ids:1,128")
        shape = _shape(text, pin)
        earlier = shapes.get(name, shape)
        pairs = list(zip(earlier, shape, strict=False))
        if len(earlier) != len(shape) or any(None not in p and p[0] != p[1] for p in pairs):
            raise InputError(f"input {name!r} is pinned twice, to {[*earlier]} and to {[*shape]}")
        shapes[name] = tuple(old if new is None else new for old, new in pairs)
    return shapes


def _dims(pins: Iterable[str]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for pin in pins:
        name, _, text = (part.strip() for part in pin.rpartition("="))
        if not name or not _SIZE.fullmatch(text):
            raise InputError(f"--dim {pin!r}: write NAME=SIZE with a whole number, as in batch=1")
        if sizes.setdefault(name, int(text)) != int(text):
            raise InputError(f"dim {name!r} is pinned twice, to {sizes[name]} and to {text}")
    return sizes


def _shape(text: str, pin: str) -> Shape:
    text = text.strip().lower()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1].strip()
    sizes = (
        re.split(r"\s*[,x\N{MULTIPLICATION SIGN}]\s*|\s+", text.removesuffix(",")) if text else []
    )
    if not all(size in _FREE or _SIZE.fullmatch(size) for size in sizes):
        raise InputError(
            f"--input-shape {pin!r}: a shape is whole numbers, with ? for a free dim, "
            "as in 1,128 or 1x128"
        )
    return tuple(None if size in _FREE else int(size) for size in sizes)
