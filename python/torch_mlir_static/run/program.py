"""A module loaded in a child process, where an assert or a crash cannot take the caller down."""

from __future__ import annotations

import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch_mlir import ir
from typing_extensions import Self

from torch_mlir_static import backends, linking
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import writing
from torch_mlir_static.run import engines
from torch_mlir_static.run.signature import Signature
from torch_mlir_static.support.arrays import Array, with_sign_of
from torch_mlir_static.support.child import Child

ENGINES = (engines.AUTO, *engines.ENGINES)
"""`llvm` is torch-mlir's ExecutionEngine. `auto` is that, or IREE for what it cannot compile."""


class RunError(Error):
    """The engine cannot compile the module, or the module failed an assert or crashed."""


class Resident(NamedTuple):
    """An input that stays with the engine. It is read again only when its `stamp` differs."""

    stamp: object
    read: Callable[[], Any]


def has_iree() -> bool:
    return engines.ENGINES["iree"].is_installed


class Program:
    """Compiles `module` once, to be called any number of times. `module` is not changed.

    `prefer` is the engine that "auto" tries first. `entry` names one of several entry points.
    """

    def __init__(
        self,
        module: ir.Module,
        output_type: Any,
        engine: str = "auto",
        prefer: str = "llvm",
        *,
        entry: str | None = None,
    ) -> None:
        backend = backends.named(output_type)
        engines.check(engine, backend)
        module = module if entry is None else linking.extract(module, entry)
        self.signature = Signature.of(module)
        self.engine = engine
        """The engine in use, once the first call has chosen it."""
        self._prefer = prefer
        self._module = module
        self._target = backend.name
        self._child: _Child | None = None
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[Any]) -> list[Array]:
        self.signature.check_count(inputs)
        stamps = {n: x.stamp for n, x in enumerate(inputs) if isinstance(x, Resident)}
        with self._lock:
            child = self._child if self._child and self._child.alive else None
            held = child.stamps if child else {}
            news = {
                n: self.signature.arguments[n].accept(x.read() if n in stamps else x, str(n))
                for n, x in enumerate(inputs)
                if n not in stamps or n not in held or held[n] != stamps[n]
            }
            child = self._child = child or self._load()
            child.stamps = stamps
            outputs: list[Array] = child.ask(news, "the module failed")
        if len(outputs) != len(self.signature.results):  # Lowering flattened a tuple.
            return outputs
        return [
            with_sign_of(output, port.dtype) if port.element.startswith("ui") else output
            for output, port in zip(outputs, self.signature.results, strict=True)
        ]

    def close(self) -> None:
        if self._child is not None:
            self._child.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _load(self) -> _Child:
        failures = []
        with tempfile.TemporaryDirectory(prefix="torch-mlir-static-") as folder:
            path = Path(folder, "module.mlirbc")
            with path.open("wb") as file:
                writing.write_bytecode(self._module, file)
            for engine in engines.candidates(self.engine, self._prefer):
                child = _Child()
                try:
                    what = f"the {engine} engine cannot compile the module"
                    child.ask((str(path), self._target, engine), what)
                except RunError as error:
                    child.stop()
                    failures.append(str(error))
                else:
                    self.engine = engine
                    return child
        if self.engine in ("auto", "llvm") and not has_iree():
            failures.append("IREE may be able to run it: install torch-mlir-static[iree]")
        raise RunError("\n".join(failures))


def execute(
    module: ir.Module,
    inputs: Sequence[Any],
    output_type: Any,
    engine: str = "auto",
    *,
    entry: str | None = None,
) -> list[Array]:
    """Run the entry function of `module`, which is IR of `output_type`, once on the CPU.

    Raises:
        InputError: `inputs` do not fit the function.
        RunError: The module does not compile, fails an assert or crashes.
    """
    with Program(module, output_type, engine, entry=entry) as program:
        return program(inputs)


class _Child(Child):
    """The process that runs `worker.py`."""

    def __init__(self) -> None:
        super().__init__("torch_mlir_static.run.worker")
        self.stamps: dict[int, object] = {}
        """Of the `Resident` inputs that the child holds, by position."""

    def ask(self, request: object, what: str) -> Any:
        """Send `request` and give the answer. `what` starts the message of an error."""
        try:
            pickle.dump(request, self.requests, pickle.HIGHEST_PROTOCOL)
            self.requests.flush()
            problem, answer = pickle.load(self.answers)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise RunError(f"{what}: {self._last_words()}") from None
        except BaseException:  # After an interrupt, the next answer would be this request's.
            self.stop()
            raise
        if problem is not None:
            raise RunError(f"{what}: {problem}")
        return answer

    def _last_words(self) -> str:
        status, text = self.end()
        if status == -signal.SIGABRT and text:
            return text
        cause = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
        return f"it {cause}\n{text}".strip()
