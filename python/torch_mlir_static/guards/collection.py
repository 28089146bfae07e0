"""All the guards of one compiled module."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any

from torch_mlir_static.errors import GuardError
from torch_mlir_static.guards import storage
from torch_mlir_static.guards.evaluation import Function, all_of, either
from torch_mlir_static.guards.expressions import Expr, make
from torch_mlir_static.guards.guard import (
    CheckResult,
    Failure,
    Guard,
    arity_guard,
    show,
    tensor_guards,
)

if TYPE_CHECKING:
    from torch_mlir_static.program import Port

logger = logging.getLogger("torch_mlir_static.guards")
if "guards" in os.environ.get("TORCH_MLIR_STATIC_LOG", "").split(","):
    logger.setLevel(logging.DEBUG)
    logger.addHandler(logging.StreamHandler())


class Guards:
    """What a compiled module assumes. Iterating gives each `Guard`."""

    def __init__(self, guards: Iterable[Guard] = (), compile_id: str | None = None) -> None:
        self._guards = tuple(guards)
        self._checked = tuple(guard for guard in self._guards if guard.checked)
        self._passed = CheckResult((), len(self._checked), len(self.unchecked))
        self.compile_id = compile_id or os.urandom(4).hex()
        """Tells the logs and files of one compilation from those of another."""

    @staticmethod
    def for_inputs(inputs: Sequence[Port]) -> Guards:
        """The guards on the shapes and dtypes of flat inputs, passed by position or by name."""
        guards = [arity_guard(len(inputs), tuple(spec.name for spec in inputs))]
        for position, spec in enumerate(inputs):
            if spec.is_tensor:
                tensor = make("argument", spec.name, position)
                guards += tensor_guards(tensor, spec.shape, spec.dtype)
        return Guards(guards)

    @property
    def unchecked(self) -> tuple[Guard, ...]:
        """The assumptions that neither `check` nor the module tests."""
        return tuple(guard for guard in self._guards if not guard.checked)

    def check(self, /, *args: Any, **kwargs: Any) -> CheckResult:
        """Test every guard against a call's arguments and the model as it is now."""
        if not logger.isEnabledFor(logging.DEBUG):
            try:
                if self._all_hold(args, kwargs):
                    return self._passed
            except Exception:  # The report names the guard that cannot be read.
                pass
        return self._report(args, kwargs)

    def holds(self, /, *args: Any, **kwargs: Any) -> bool:
        """`check(...).ok`, without the cost of a report when the answer is no."""
        if logger.isEnabledFor(logging.DEBUG):
            return self._report(args, kwargs).ok
        try:
            return bool(self._all_hold(args, kwargs))
        except Exception:
            return False

    def enforce(self, /, *args: Any, **kwargs: Any) -> None:
        """Raise `GuardError` with the report of `check` unless every guard holds."""
        if not (result := self.check(*args, **kwargs)):
            raise GuardError(str(result))

    def ignoring(self, *filters: str | Callable[[Guard], bool]) -> Guards:
        """These guards without those that a predicate selects or whose path a pattern matches.

        A pattern is a glob for the path, or for any run of its dotted parts.
        """

        def selects(filter: str | Callable[[Guard], bool], guard: Guard) -> bool:
            if callable(filter):
                return filter(guard)
            path = f".{guard.path}."
            return f".{filter}." in path or fnmatchcase(path, f"*.{filter}.*")

        kept = (guard for guard in self if not any(selects(f, guard) for f in filters))
        return Guards(kept, self.compile_id)

    def extended(self, more: Iterable[Guard]) -> Guards:
        """These guards and those of `more` that say something new."""
        unique: dict[tuple[str, str], Guard] = {}
        for guard in (*self, *more):
            unique.setdefault((guard.expression, "" if guard.checked else guard.source), guard)
        return Guards(unique.values(), self.compile_id)

    def to_json(self) -> str:
        """The text that `save` writes."""
        return storage.dumps(self._guards, self.compile_id)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically. Guards on the live model are saved as unchecked."""
        storage.write(path, self.to_json())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Guards:
        """Read what `save` wrote. Raises `InputError` for any other file."""
        return Guards(*storage.read(path))

    @cached_property
    def _all_hold(self) -> Function:
        """The conditions that the report tests one by one, as one function."""
        by_shortcut: dict[int, list[Guard]] = {}
        for guard in self._checked:
            by_shortcut.setdefault(id(guard.shortcut), []).append(guard)
        conditions: list[Expr | None] = []
        for group in by_shortcut.values():
            exact = [guard.condition for guard in group]
            conditions += [either(group[0].shortcut, exact)] if group[0].shortcut else exact
        return all_of(conditions)

    def _report(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> CheckResult:
        failures = []
        for guard in self._checked:
            holds, expected, actual = guard.observe(args, kwargs)
            if not holds:
                failures.append(Failure(guard, expected, actual))
            if logger.isEnabledFor(logging.DEBUG):
                state = "PASSING" if holds else "FAILING"
                logger.debug(
                    "[%s] %s %s: %s (old %s, new %s)",
                    *(self.compile_id, state, guard.path, guard.expression),
                    *(show(expected), show(actual)),
                )
        return CheckResult(tuple(failures), self._passed.checked, self._passed.unchecked)

    def __iter__(self) -> Iterator[Guard]:
        return iter(self._guards)

    def __len__(self) -> int:
        return len(self._guards)

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        return f"<Guards {self.compile_id}: {len(self)}, {len(self.unchecked)} unchecked>"
