"""What runs a module. Each engine is a file here whose `load` compiles one, in a child process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TypeVar

from torch_mlir_static.backends import Backend
from torch_mlir_static.errors import InputError
from torch_mlir_static.support import extras
from torch_mlir_static.support.arrays import Array

T = TypeVar("T")
Function = Callable[[Sequence[Array]], list[Array]]
"""An engine may keep what it made of an array, for as long as it gets that same object."""


@dataclass(frozen=True)
class Engine:
    title: str
    packages: Sequence[str] = ()
    install: str = ""
    reads: str = ""
    """The one dialect that it reads, if it cannot take linalg."""

    @property
    def is_installed(self) -> bool:
        return all(find_spec(name.partition(".")[0]) and find_spec(name) for name in self.packages)


ENGINES = {
    "llvm": Engine("torch-mlir's ExecutionEngine"),
    "iree": Engine("IREE", ["iree.compiler", "iree.runtime"], extras.install("iree")),
    "tosa-reference": Engine(
        "Arm's TOSA reference model", ["tosa_tools"], extras.TOSA_TOOLS, reads="tosa"
    ),
    "xla": Engine("XLA", ["jax"], extras.install("xla"), reads="stablehlo"),
}
AUTO = "auto"


def check(name: str, backend: Backend | None = None) -> None:
    """Raise `InputError` unless the engine `name` is installed and reads `backend`'s output."""
    if name == AUTO:
        return
    if name not in ENGINES:
        raise InputError(f"unknown engine {name!r}; use {', '.join([AUTO, *ENGINES])}")
    engine = ENGINES[name]
    if backend and engine.reads not in ("", backend.dialect):
        raise InputError(
            f"the engine {name!r} runs {engine.reads}, but the output type is {backend}"
        )
    if not engine.is_installed:
        raise InputError(f"{engine.title} is not installed; run: {engine.install}")


def candidates(name: str, prefer: str) -> list[str]:
    """The engines to try in turn. `auto` means the installed ones that run every output type."""
    general = [key for key, engine in ENGINES.items() if not engine.reads and engine.is_installed]
    return sorted(general, key=lambda key: key != prefer) if name == AUTO else [name]


def remembering(convert: Callable[[int, Array], T]) -> Callable[[int, Array], T]:
    """`convert(position, array)`, called again for a position only when it gets another array."""
    last: dict[int, tuple[Array, T]] = {}

    def converted(position: int, array: Array) -> T:
        if position not in last or last[position][0] is not array:
            last[position] = array, convert(position, array)
        return last[position][1]

    return converted
