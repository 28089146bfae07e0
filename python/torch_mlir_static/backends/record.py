"""The record that describes one back end."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import printing, writing
from torch_mlir_static.program import Program, Target
from torch_mlir_static.rewrite import Rules
from torch_mlir_static.support import files

Step = Callable[[ir.Module], object]
Writer = Callable[[ir.Module, BinaryIO], None]

_OWN_FORMATS = {".tosa": "tosa-1.0", ".vhlo": "stablehlo"}
"""The suffixes that promise a consumer's own format, with an output type that has it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Backend(Target):
    """Its fields are in the order of their use."""

    dialect: str
    """The op set of the result, by which an engine knows whether it reads it."""
    place: int = 100
    """Where it stands in a list of output types."""
    variants: Sequence[str] = ()
    """The chief names that its folder's `variant` takes."""
    lower_quantized: Callable[[Program], None] = lambda _: None
    """Replaces the quantized parts of a module, before the rules make float arithmetic of them."""
    control_flow: Sequence[Step] = ()
    """What rids a module of the loops and branches that the conversion lacks."""
    rules: Rules
    """The rewrites from `aten` ops to `aten` ops."""
    last_steps: Sequence[Step] = ()
    """Rewrites that folding would undo, so that they come after the last."""
    pipeline: Sequence[str] = ()
    """torch-mlir's passes that convert the module."""
    finish: Callable[[Program], None] = lambda _: None
    """Corrects what those passes emit."""
    validate: Callable[[Program], None] = lambda _: None
    """Raises `LoweringError` unless the module is what the output type promises."""
    generic_text: bool = False
    """Whether text is in MLIR's generic form, since consumers spell the dialect in other ways."""
    formats: Mapping[str, Writer] = field(default_factory=dict)
    """By suffix, the files that it can write beside MLIR's text and bytecode."""
    to_linalg: Step = lambda _: None
    """Brings the result to linalg on tensors, for running it."""

    @property
    def kept_ops(self) -> tuple[str, ...]:
        return self.rules.kept_ops

    def print(self, module: ir.Module, stream: BinaryIO, locations: bool = False) -> None:
        printing.print_module(module, stream, locations, self.generic_text)

    def writer(self, path: str | os.PathLike[str], locations: bool = False) -> Writer:
        """For the format that the suffix of `path` stands for; text if it stands for none."""
        suffix = Path(path).suffix.lower()
        if found := {".mlirbc": writing.write_bytecode, **self.formats}.get(suffix):
            return found
        if suffix in _OWN_FORMATS:
            raise InputError(
                f"cannot write {os.fspath(path)}: a {suffix} file holds the output type "
                f"{_OWN_FORMATS[suffix]}, and this module is {self}"
            )
        return lambda module, stream: self.print(module, stream, locations)

    def save(
        self, module: ir.Module, path: str | os.PathLike[str], locations: bool = False
    ) -> None:
        """Write `module` whole or not at all."""
        write = self.writer(path, locations)
        with files.atomic(path) as stream:
            write(module, stream)


def per_function(*passes: str) -> list[str]:
    """`passes`, as steps of a pipeline on a module."""
    return [f"func.func({name})" for name in passes]
