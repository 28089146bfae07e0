"""Names the stage that a compilation is in, for whoever shows progress or takes times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def enter(stage: str) -> None:
    """Tell the listener, if there is one, that `stage` begins, unless it has begun already."""
    if listener := _listener.get():
        listener(stage)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Call `listener` with the name of each stage that begins in this thread."""
    last = None

    def on_change(stage: str) -> None:
        nonlocal last
        if stage != last:
            listener(last := stage)

    token = _listener.set(on_change)
    try:
        yield
    finally:
        _listener.reset(token)
