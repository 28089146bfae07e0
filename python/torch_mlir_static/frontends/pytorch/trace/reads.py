"""Sees which attributes of some objects a thread reads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


class Reads:
    """Calls `report(owner, name)` before each read of an instance of the added classes.

    The classes themselves are patched for a while, since a subclass would change `type(self)`.
    """

    def __init__(self, report: Callable[[Any, str], None]) -> None:
        self._report = report
        self._classes: dict[Any, Any] = {}
        """Each class with its own `__getattribute__`, if it has one."""
        self._patched: list[Any] = []
        self._thread: int | None = None
        self._is_on = False

    def add(self, kind: type) -> None:
        if kind not in self._classes:
            self._classes[kind] = vars(kind).get("__getattribute__")
            if self._is_on:
                self._patch(kind)

    @contextmanager
    def switched(self, on: bool) -> Iterator[None]:
        """Report this thread's reads, or leave all classes as they were, within the block."""
        before = self._is_on
        self._switch(on)
        try:
            yield
        finally:
            self._switch(before)

    def _switch(self, on: bool) -> None:
        while self._patched:
            kind = self._patched.pop()
            if self._classes[kind] is None:
                del kind.__getattribute__
            else:
                kind.__getattribute__ = self._classes[kind]
        self._is_on, self._thread = on, threading.get_ident() if on else None
        for kind in self._classes if on else ():
            self._patch(kind)

    def _patch(self, kind: Any) -> None:
        original = kind.__getattribute__

        def reporting(owner: Any, name: str) -> Any:
            if self._thread == threading.get_ident():
                self._thread = None  # What `report` reads does not count.
                try:
                    self._report(owner, name)
                finally:
                    self._thread = threading.get_ident()
            return original(owner, name)

        with suppress(TypeError):  # A class of an extension module cannot be changed.
            kind.__getattribute__ = reporting
            self._patched.append(kind)
