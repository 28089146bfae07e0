"""Switches for debugging the rewrites: which are off, and who hears why one did not apply."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Switches(NamedTuple):
    disabled: frozenset[str] = frozenset()
    """The names of the patterns and rules that must not run."""
    listener: Callable[[str], None] | None = None
    """Gets one line for each pattern or rule that was tried on an op."""


_DEFAULT = Switches()
_current = ContextVar("switches", default=_DEFAULT)


def current() -> Switches:
    return _current.get()


@contextmanager
def using(
    disabled: Iterable[str] = (), listener: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Add to the switches of this thread while the block runs."""
    outer = current()
    token = _current.set(Switches(outer.disabled | set(disabled), listener or outer.listener))
    try:
        yield
    finally:
        _current.reset(token)
