"""Diagnostics as mlir-opt prints them: `file:line:column: error: message`, the line, a caret."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_HEADER = re.compile(
    r"^(?:(?P<file>[^\n]*?):(?P<line>\d+):(?P<column>\d+)|<unknown>:0): "
    r"(?P<severity>error|warning|remark|note): ",
    re.MULTILINE,
)
_EXCERPT = re.compile(r"\n[^\n]*\n *\^~*\Z")


class Place(NamedTuple):
    file: str
    line: int
    column: int
    width: int = 1
    """How many characters are underlined."""


class Diagnostic(NamedTuple):
    severity: str
    message: str
    place: Place | None = None
    shows_line: bool = True


class Input:
    """The text that the command reads. A file is read only if a diagnostic needs its lines."""

    def __init__(self, name: str, content: bytes | None = None) -> None:
        self.name = name
        self.content = content

    @cached_property
    def lines(self) -> list[str]:
        content = self.content
        if content is None:
            content = Path(self.name).read_bytes() if os.path.isfile(self.name) else b""  # noqa: PTH113
        if not content or content.startswith(b"ML\xefR"):
            return []
        return content.decode(errors="replace").replace("\r\n", "\n").split("\n")


def render(diagnostic: Diagnostic, source: Input) -> str:
    severity, message, place, shows_line = diagnostic
    if place is None:
        return f"<unknown>:0: {severity}: {message}\n"
    text = f"{place.file}:{place.line}:{place.column}: {severity}: {message}\n"
    if not shows_line or not place.line or not place.column:
        return text
    lines = (source if place.file == source.name else Input(place.file)).lines
    if place.line > len(lines):
        return text
    line = lines[place.line - 1]
    before = line.encode()[: place.column - 1]
    marks = " " * len(before.expandtabs()) + "^".ljust(place.width, "~")
    return f"{text}{line.expandtabs()}\n{marks}\n"


def parse(text: str) -> list[tuple[Diagnostic, str]]:
    """The diagnostics in what torch-mlir-opt printed, each with its own part of `text`."""
    headers = list(_HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    found = []
    for header, end in zip(headers, ends, strict=False):
        place = None
        if header["line"]:
            place = Place(header["file"], int(header["line"]), int(header["column"]))
        message = _EXCERPT.sub("", text[header.end() : end].rstrip("\n"))
        found.append((Diagnostic(header["severity"], message, place), text[header.start() : end]))
    return found
