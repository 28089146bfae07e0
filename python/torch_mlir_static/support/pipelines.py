"""MLIR's pipeline syntax, such as `builtin.module(func.func(cse,canonicalize{top-down=0}))`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CLOSERS = {"(": ")", "{": "}", "[": "]", '"': '"', "'": "'"}
_QUOTES = "\"'"
_STEP = re.compile(r"\s*([^\s(){},]+)\s*(?:\{(.*)\}|\((.*)\))?\s*", re.DOTALL)


class PipelineSyntaxError(ValueError):
    pass


class Step(NamedTuple):
    """A pass with its options, or the name of an op with the steps to run on each such op."""

    name: str
    options: str = ""
    nested: "tuple[Step, ...] | None" = None

    def passes(self) -> "Iterator[Step]":
        if self.nested is None:
            yield self
        for step in self.nested or ():
            yield from step.passes()

    def __str__(self) -> str:
        if self.nested is not None:
            return f"{self.name}({','.join(map(str, self.nested))})"
        return f"{self.name}{{{self.options}}}" if self.options else self.name


def parse_step(text: str) -> Step:
    match = _STEP.fullmatch(text)
    if not match:
        raise PipelineSyntaxError(f"cannot read {text.strip()!r} as a pass or a nested pipeline")
    name, options, body = match.groups()
    if body is None:
        return Step(name, options or "")
    return Step(name, nested=tuple(map(parse_step, split(body, ",") if body.strip() else ())))


def parse_options(text: str) -> list[tuple[str, str]]:
    """`a=1 b={2 3}` gives `[("a", "1"), ("b", "2 3")]`."""
    pairs = (word.partition("=") for word in split(text, " \t\n") if word)
    return [(key, unwrap(value)) for key, _, value in pairs]


def unwrap(value: str) -> str:
    """`value` without the braces or quotes that protect it."""
    is_wrapped = len(value) > 1 and value[0] in "{\"'" and value[-1] == _CLOSERS[value[0]]
    return value[1:-1] if is_wrapped else value


def split(text: str, separators: str) -> list[str]:
    """Cut `text` at each separator that is outside all brackets and quotes."""
    parts, start = [], 0
    awaited: list[str] = []
    for index, character in enumerate(text):
        if awaited and character == awaited[-1]:
            awaited.pop()
        elif awaited and awaited[-1] in _QUOTES:
            continue
        elif character in _CLOSERS:
            awaited.append(_CLOSERS[character])
        elif not awaited and character in separators:
            parts.append(text[start:index])
            start = index + 1
    if awaited:
        raise PipelineSyntaxError(f"missing {awaited[-1]!r} in {text!r}")
    return [*parts, text[start:]]
