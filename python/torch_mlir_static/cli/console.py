"""What the command says on stderr: errors, warnings, progress and the summary."""

from __future__ import annotations

import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from torch_mlir_static.support import progress
from torch_mlir_static.support.terminal import RED, YELLOW, Painter

PROGRESS_AFTER_SECONDS = 1.0
_TICK_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


class Console:
    def __init__(self) -> None:
        self.quiet = False
        self.colour = wants_colour(sys.stderr)
        self._lock = threading.Lock()
        self._shows_progress = False

    def say(self, text: str) -> None:
        """Print `text` whether or not the command is quiet."""
        self._write(f"{text}\n")

    def note(self, text: str) -> None:
        if not self.quiet:
            self.say(text)

    def error(self, message: str) -> None:
        paint = Painter(self.colour)
        self.say(f"{paint('error', RED)}: " + "\n".join(map(paint, message.splitlines())))

    @contextmanager
    def reporting_warnings(self) -> Iterator[None]:
        """Show each warning as one line, without Python's file name and source."""

        def show(message: Warning | str, *_: object, **__: object) -> None:
            paint = Painter(self.colour)
            self.note(f"{paint('warning', YELLOW)}: {paint(' '.join(str(message).split()))}")

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # Meant for programmers, not for users.
            warnings.showwarning = show
            yield

    @contextmanager
    def showing_progress(self) -> Iterator[None]:
        """On a terminal, keep the current stage on one line once the work has run for a while."""
        if self.quiet or not is_terminal(sys.stderr):
            yield
            return
        started, stage, done = time.perf_counter(), "starting", threading.Event()

        def draw() -> None:
            seconds = time.perf_counter() - started
            if seconds >= PROGRESS_AFTER_SECONDS:
                self._write(f"{stage} ({seconds:.0f} s)", is_progress=True)

        def enter(name: str) -> None:
            nonlocal stage
            stage = name
            draw()  # The stage may hold the GIL throughout, and so stop the clock's thread.

        def tick() -> None:
            while not done.wait(_TICK_SECONDS):
                draw()

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            with progress.listening(enter):
                yield
        finally:
            done.set()
            clock.join()
            self._write("")

    def _write(self, text: str, is_progress: bool = False) -> None:
        with self._lock:
            sys.stderr.write(_CLEAR_LINE * self._shows_progress + text)
            sys.stderr.flush()
            self._shows_progress = is_progress
