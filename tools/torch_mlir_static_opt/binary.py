"""The `torch-mlir-opt` binary of the torch-mlir wheel."""

import os
import re
import signal
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, NoReturn


@cache
def stock_binary() -> str:
    """Its path. PATH is not searched, since the name may be ours there."""
    spec = find_spec("torch_mlir")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder, "_mlir_libs", "torch-mlir-opt")).is_file():
            return str(path)
    raise SystemExit("torch-mlir-static-opt: the torch-mlir package is not installed")


def become(arguments: Sequence[str]) -> NoReturn:
    """Replace this process with the binary."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(stock_binary(), [stock_binary(), *arguments])


def call(arguments: Sequence[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run the binary and collect what it prints."""
    return subprocess.run([stock_binary(), *arguments], input=stdin, capture_output=True)


class Flags(NamedTuple):
    passes: frozenset[str]
    with_value: frozenset[str]
    """The options whose value may be the next argument."""


@cache
def flags() -> Flags:
    """The binary's flags, read from its help, where passes are indented further than options."""
    text = call(["--help-hidden"]).stdout.decode()
    return Flags(
        passes=frozenset(re.findall(r"^ {6}--([\w-]*\w)", text, re.MULTILINE)),
        with_value=frozenset(re.findall(r"^ {2}--?([\w-]+)[= ]<", text, re.MULTILINE)),
    )
