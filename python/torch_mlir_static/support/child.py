"""A Python process that serves this one through its stdin and stdout, and dies with it."""

import fcntl
import os
import resource
import signal
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from typing import IO, BinaryIO

from torch_mlir_static.support import interpreter

_LOG_TAIL = 2000


class Child:
    """Runs `main` of `module`, which calls `attach`. `stop` kills it, as does freeing this object.

    `files` are descriptors that it inherits, and gets as arguments. This object closes them.
    `first` is code that it runs before it imports `module`.
    """

    def __init__(self, module: str, *files: int, first: str = "pass") -> None:
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (It lives as long as the child.)
        theirs, ours = os.pipe()
        # -u also unbuffers C's stdout, to which a failed assert prints just before it aborts.
        command = interpreter.command(f"{first}; from {module} import main; main()", "-u")
        self._process = subprocess.Popen(
            [*command, *map(str, (theirs, *files))],
            pass_fds=[theirs, *files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
        )
        os.close(theirs)
        assert self._process.stdin and self._process.stdout
        self.requests, self.answers = self._process.stdin, self._process.stdout
        owned = self._process, self._log, (ours, *files)
        self.stop = weakref.finalize(self, _stop, *owned, self._owner)

    @property
    def alive(self) -> bool:
        """False in a fork of the process that started it."""
        return self._process.poll() is None and os.getpid() == self._owner

    def end(self) -> tuple[int, str]:
        """For a child that has closed its stdout: its exit status, and the last that it printed."""
        status = self._process.wait()
        self._log.seek(0)
        text = self._log.read()[-_LOG_TAIL:].decode(errors="replace").strip()
        self.stop()
        return status, text


def attach() -> BinaryIO:
    """The child's first step. Gives the stream for answers; what it prints goes to the log."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # Both are inherited.
    for lifeline in map(int, sys.argv[1:2]):
        # When the parent's end of this pipe closes, SIGIO ends us, even in the middle of a pass.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The parent reports a crash.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return answers


def _stop(
    process: subprocess.Popen[bytes], log: IO[bytes], files: tuple[int, ...], owner: int
) -> None:
    if os.getpid() == owner:  # Else this is a fork, and the owner still needs the child.
        with suppress(BrokenPipeError), process, log:
            process.kill()
    for file in files:
        os.close(file)
