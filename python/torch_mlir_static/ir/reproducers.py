"""The message for a pass that has crashed or hung, with a command that shows it again."""

import shlex
import tempfile
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from torch_mlir import ir

from torch_mlir_static.support.pipelines import Step

_MAX_CONSTANT = 1 << 16
"""The data of constants that are larger is left out."""

_MAX_FILES = 10
_files: deque[str] = deque()


@dataclass(repr=False)
class Message:
    """Stands for a string. Many errors are caught and dropped, so only reading it writes a file."""

    problem: str
    before: ir.Operation
    passes: tuple[Step, ...]

    @cached_property
    def _text(self) -> str:
        pipeline = str(Step(self.before.name, nested=self.passes))
        if self.before.name != "builtin.module":
            pipeline = f"builtin.module({pipeline})"
        try:
            command = ["torch-mlir-opt", f"--pass-pipeline={pipeline}", _save(self.before)]
        except OSError as error:
            return f"{self.problem} No file to reproduce it could be written: {error.strerror}."
        return f"{self.problem} To reproduce it: {shlex.join(command)}"

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return repr(self._text)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self._text,)


def _save(op: ir.Operation) -> str:
    """Only the last few files stay."""
    text = op.get_asm(
        binary=True,
        enable_debug_info=True,
        large_elements_limit=_MAX_CONSTANT,
        large_resource_limit=_MAX_CONSTANT,
    )
    with tempfile.NamedTemporaryFile(
        prefix="torch-mlir-static-crash-", suffix=".mlir", delete=False
    ) as file:
        file.write(text)
    _files.append(file.name)
    if len(_files) > _MAX_FILES:
        Path(_files.popleft()).unlink(missing_ok=True)
    return file.name
