"""Pins as they are written on a command line."""

import re
from collections.abc import Iterable

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends import buckets
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.sizes import Size, normalized

_SIZE = re.compile(r"[+-]?[0-9]{1,30}")
_FREE = ("?", "none")

Shape = tuple[Size, ...]


def parse_buckets(
    shapes: Iterable[str], dims: Iterable[str], max_dims: Iterable[str] = ()
) -> dict[str, Pins]:
    """What the values of `--input-shape`, `--dim` and `--max-dim` pin in each bucket."""
    sizes, bounds = _dims("--dim", dims), _dims("--max-dim", max_dims)
    return buckets.expand(_input_shapes(shapes, {*sizes, *bounds}), sizes, bounds)


def parse_pins(shapes: Iterable[str], dims: Iterable[str], max_dims: Iterable[str] = ()) -> Pins:
    """The same, where there can be no buckets."""
    if (pins := parse_buckets(shapes, dims, max_dims).get("")) is None:
        raise InputError("a list of sizes makes buckets, which need `torch-mlir-static compile`")
    return pins


def _input_shapes(pins: Iterable[str], names: set[str]) -> dict[str | int, Shape]:
    """A second pin of an input may fill the first one's free dims."""
    shapes: dict[str | int, Shape] = {}
    for pin in pins:
        name, _, text = pin.rpartition(":")  # A name may hold a colon, and a shape never does.
        if not name:
            raise InputError(f"--input-shape {pin!r}: write NAME:SHAPE, as in input_ids:1,128")
        shape = _shape(text, pin, names)
        earlier = shapes.get(name, shape)
        pairs = list(zip(earlier, shape, strict=False))
        if len(earlier) != len(shape) or any(None not in p and p[0] != p[1] for p in pairs):
            raise InputError(f"input {name!r} is pinned twice, to {[*earlier]} and to {[*shape]}")
        shapes[name] = tuple(old if new is None else new for old, new in pairs)
    return shapes


def _dims(flag: str, pins: Iterable[str]) -> dict[str, int | list[int]]:
    sizes: dict[str, int | list[int]] = {}
    for pin in pins:
        name, _, text = (part.strip() for part in pin.rpartition("="))
        words = re.split(r"\s*,\s*|\s+", _unbracketed(text).removesuffix(","))
        if not name or not all(map(_SIZE.fullmatch, words)):
            raise InputError(
                f"{flag} {pin!r}: write NAME=SIZE with a whole number, as in seq=128, "
                "or with several for buckets, as in seq=32,128"
            )
        size = int(text) if _SIZE.fullmatch(text) else list(map(int, words))
        if sizes.setdefault(name, size) != size:
            raise InputError(f"dim {name!r} is pinned twice, to {sizes[name]} and to {text}")
    return sizes


def _unbracketed(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if text[:1] + text[-1:] in ("[]", "()") else text


def _shape(text: str, pin: str, names: set[str]) -> Shape:
    text = _unbracketed(text)
    text = re.sub(r"(?<=\w)\s*([+-])\s+|\s*(\+)\s*", r"\1\2", text.removesuffix(","))
    words = re.split(r"\s*[,\N{MULTIPLICATION SIGN}]\s*|\s+[xX]\s+|\s+", text) if text else []
    words = [part for word in words for part in _factors(word, names)]
    return tuple(_size(word.strip("'\""), pin, names) for word in words)


def _factors(word: str, names: set[str]) -> list[str]:
    """The dims of `1x128` or `1xnx3`. An `x` within one of `names` is a letter."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    dim = rf"(?:{known})(?:[+-][0-9]+)?|[+-]?[0-9]+|\?|[nN]one"
    if re.fullmatch(rf"(?:{dim})(?:[xX](?:{dim}))*", word):
        return re.findall(rf"({dim})(?:[xX]|$)", word)
    return re.split("[xX]", word) if re.match(r"[0-9?]+[xX]", word) else [word]


def _size(word: str, pin: str, names: set[str]) -> Size:
    if word.lower() in _FREE:
        return None
    if _SIZE.fullmatch(word):
        return int(word)
    if formula := word if word in names else normalized(word):
        return formula
    raise InputError(
        f"--input-shape {pin!r}: a shape is whole numbers or names, with ? for a free dim, "
        "as in 1,128 or 1x128 or 1,n+1"
    )
