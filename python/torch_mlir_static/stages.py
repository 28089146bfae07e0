"""Names the stage that a compilation is in, for whoever shows progress or takes times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def enter(stage: str) -> None:
    """Tell the listener, if there is one, that `stage` begins."""
    if listener := _listener.get():
        listener(stage)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Call `listener` with the name of each stage that begins in this thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
