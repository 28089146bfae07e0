"""A torch-mlir-opt command line, read as LLVM reads it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from torch_mlir_static.support.pipelines import PipelineSyntaxError, Step, parse_step
from torch_mlir_static_opt import binary

_HELP_FLAGS = {"h", "help", "help-hidden", "help-list", "help-list-hidden", "list-passes"}
_FLAGS_THAT_RUN_NOTHING = {"version", "show-dialects"}
_MAY_NEED_US = re.compile(r"canonicalize|torch-static-|-rewrites|^--?(h|help.*|list-passes)$")
_DEFAULT_SPLIT_MARKER = "// -----"

DEBUG_FLAGS = {
    "debug-rewrites": "Print each fold, pattern and rule that is tried, and why it did not apply",
    "disable-rewrites": "The names of those that must not run, between commas",
}

# Our flags, and the usual ones, known here to save asking the binary about them.
_WITH_VALUE = {"o", "p", "pass-pipeline", "disable-rewrites"}
_WITHOUT_VALUE = {"split-input-file", "verify-diagnostics", "debug-rewrites", *_HELP_FLAGS}


class UsageError(Exception):
    """The command line is wrong."""


def is_ours(step: Step) -> bool:
    """Whether `step` is or holds a pass of the plugin."""
    return any(_is_our_name(inner.name) for inner in step.passes())


def _is_our_name(name: str) -> bool:
    return name == "canonicalize" or name.startswith("torch-static-")


class Command:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.flags: list[tuple[str, str | None]] = []
        """All but the passes, in order, each with its value."""
        self.pass_flags: list[Step] = []
        self.pipeline: Step | None = None
        """What `--pass-pipeline` gives."""

    @staticmethod
    def parse(arguments: Sequence[str]) -> Command:
        """The command. It is left empty where a glance shows that none of it is ours."""
        command = Command()
        words = list(_expand_response_files(arguments))
        if any(map(_MAY_NEED_US.search, words)):
            command._read(iter(words))
            command._read_pipeline()
        return command

    def _read(self, words: Iterator[str]) -> None:
        for word in words:
            if word == "--":
                self.inputs += words
            elif word == "-" or not word.startswith("-"):
                self.inputs.append(word)
            else:
                name, equals, value = word[1:].removeprefix("-").partition("=")
                if _is_pass(name):
                    self.pass_flags.append(Step(name, value))
                elif equals:
                    self.flags.append((name, value))
                elif not _takes_value(name):
                    self.flags.append((name, None))
                elif (following := next(words, None)) is not None:
                    self.flags.append((name, following))
                else:
                    raise UsageError(f"for the {word} option: requires a value!")

    def _read_pipeline(self) -> None:
        if (text := self.value("pass-pipeline", "p")) is None:
            return
        try:
            self.pipeline = parse_step(text)
        except PipelineSyntaxError as error:
            if "torch-static-" in text:  # torch-mlir has better words for the rest.
                raise UsageError(f"--pass-pipeline: {error}") from None

    def value(self, *names: str) -> str | None:
        """The value of the last flag with one of `names`."""
        return next((value for name, value in reversed(self.flags) if name in names), None)

    def values(self, wanted: str) -> list[str]:
        """The elements of a flag that takes a list."""
        lists = (value for name, value in self.flags if name == wanted and value)
        return [element for value in lists for element in value.split(",")]

    def has(self, wanted: str) -> bool:
        return any(name == wanted for name, _ in self.flags)

    def is_on(self, name: str, default: bool = False) -> bool:
        if not self.has(name):
            return default
        return (self.value(name) or "true").lower() not in ("false", "0")

    def arguments(self, names: Iterable[str]) -> list[str]:
        """The flags with one of `names`, to hand to the binary."""
        wanted = set(names)
        return [
            f"--{name}" if value is None else f"--{name}={value}"
            for name, value in self.flags
            if name in wanted
        ]

    @property
    def help_flag(self) -> str | None:
        return next((name for name, _ in self.flags if name in _HELP_FLAGS), None)

    @property
    def steps(self) -> list[Step]:
        return [*self.pass_flags, *([self.pipeline] if self.pipeline else [])]

    @property
    def needs_plugin(self) -> bool:
        is_for_us = any(map(is_ours, self.steps)) or any(map(self.has, DEBUG_FLAGS))
        return is_for_us and not any(map(self.has, _FLAGS_THAT_RUN_NOTHING))

    @property
    def input(self) -> str:
        return self.inputs[0] if self.inputs else "-"

    @property
    def split_marker(self) -> str | None:
        if not self.has("split-input-file"):
            return None
        return self.value("split-input-file") or _DEFAULT_SPLIT_MARKER

    @property
    def output_split_marker(self) -> str:
        marker = self.value("output-split-marker")
        return _DEFAULT_SPLIT_MARKER if marker is None else marker


def _is_pass(name: str) -> bool:
    if name in _WITH_VALUE or name in _WITHOUT_VALUE or name.startswith("mlir-"):
        return False
    return _is_our_name(name) or name in binary.flags().passes


def _takes_value(name: str) -> bool:
    return name in _WITH_VALUE or (name not in _WITHOUT_VALUE and name in binary.flags().with_value)


def _expand_response_files(words: Iterable[str], opened: tuple[Path, ...] = ()) -> Iterator[str]:
    """`@FILE` stands for the arguments in FILE, where there is such a file."""
    for word in words:
        if not word.startswith("@") or not (path := Path(word[1:])).exists():
            yield word
            continue
        if path.resolve() in opened:
            raise UsageError(f"recursive expansion of: '{path}'")
        try:
            inner = shlex.split(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the arguments in '{path}': {error}") from None
        yield from _expand_response_files(inner, (*opened, path.resolve()))
