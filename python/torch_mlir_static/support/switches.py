"""Switches for debugging: which rewrites are off, and who hears of each rewrite and pass."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class Switches(NamedTuple):
    disabled: frozenset[str] = frozenset()
    """The names of the folds, patterns and rules that must not run."""
    listener: Callable[[str], None] | None = None
    """Gets one line for each of them that was tried on an op."""
    after_pass: Callable[[str, Any], None] | None = None
    """Gets the name of each pass of `compile` that has ended well, and the module."""


_DEFAULT = Switches()
_current = ContextVar("switches", default=_DEFAULT)


def current() -> Switches:
    return _current.get()


@contextmanager
def using(
    disabled: Iterable[str] = (),
    listener: Callable[[str], None] | None = None,
    after_pass: Callable[[str, Any], None] | None = None,
) -> Iterator[None]:
    """Add to the switches of this thread while the block runs."""
    outer = current()
    inner = Switches(
        outer.disabled | set(disabled), listener or outer.listener, after_pass or outer.after_pass
    )
    token = _current.set(inner)
    try:
        yield
    finally:
        _current.reset(token)
