"""A Python process that serves this one through two pipes, and dies with it."""

import fcntl
import os
import resource
import signal
import subprocess
import sys
import weakref
from contextlib import ExitStack
from io import BufferedReader, BufferedWriter, FileIO
from pathlib import Path
from typing import BinaryIO

from torch_mlir_static.support import files, interpreter

_LOG_TAIL = 2000


class Child:
    """Runs `main` of `module`, which calls `attach`. `stop` kills it, as does freeing this object.

    `first` is code that it runs before it imports `module`.
    """

    def __init__(self, module: str, first: str = "pass") -> None:
        # -u also unbuffers C's stdout, to which a failed assert prints just before it aborts.
        command = interpreter.command(f"{first}; from {module} import main; main()", "-u")
        with ExitStack() as ours, ExitStack() as theirs:
            asked, asking = _pipe(theirs, ours)
            answers, answering = _pipe(ours, theirs)
            lifeline, _ = _pipe(theirs, ours)
            self._log, self.shared = (_keep(ours, files.in_memory(module), "r+") for _ in range(2))
            """A file that the child has too."""
            passed = [file.fileno() for file in (lifeline, asked, answering, self.shared)]
            self._process = subprocess.Popen(
                [*command, *map(str, passed)],
                pass_fds=passed,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env={**os.environ, "PYTHONPATH": _search_path()},
            )
            self.stop = weakref.finalize(self, _stop, self._process, ours.pop_all(), os.getpid())
        self.requests, self.answers = BufferedWriter(asking), BufferedReader(answers)
        _children.add(self)

    @property
    def alive(self) -> bool:
        """False in a fork of the process that started it."""
        return self.stop.alive and self._process.poll() is None

    def end(self) -> tuple[int, str]:
        """For a child that has closed its pipe: its exit status, and the last that it printed."""
        status = self._process.wait()
        self._log.seek(0)
        text = self._log.read()[-_LOG_TAIL:].decode(errors="replace").strip()
        self.stop()
        return status, text


def attach() -> tuple[BufferedReader, BinaryIO, Path]:
    """The child's first step. Gives the streams of requests and answers, and the shared file."""
    lifeline, requests, answers, shared = map(int, sys.argv[1:])
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # Both are inherited.
    # When the parent's end of this pipe closes, SIGIO ends us, even in the middle of a pass.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The parent reports a crash.
    os.set_inheritable(answers, False)
    return os.fdopen(requests, "rb"), os.fdopen(answers, "wb"), Path(f"/proc/self/fd/{shared}")


def _keep(owner: ExitStack, descriptor: int, mode: str) -> FileIO:
    """Moves it past the standard streams, whose numbers it may have got if they are closed."""
    with FileIO(descriptor, mode):
        return owner.enter_context(FileIO(fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3), mode))


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return _keep(reader, reading, "r"), _keep(writer, writing, "w")


def _search_path() -> str:
    """Ours, with the standard library first: we may have imported a module before it was hidden."""
    standard = Path(os.__file__).parent
    folders = [Path(folder) for folder in sys.path if folder]
    folders.sort(key=lambda folder: folder not in (standard, standard / "lib-dynload"))
    return os.pathsep.join(map(str, folders))


def _stop(process: subprocess.Popen[bytes], streams: ExitStack, owner: int) -> None:
    with streams:
        if os.getpid() == owner:  # Else this is a fork, and the owner still needs the child.
            process.kill()
            process.wait()
        process.poll()


def _release_all() -> None:
    """At once, since a fork that becomes a daemon closes all descriptors and reuses them."""
    for child in list(_children):
        child.stop()


_children: weakref.WeakSet[Child] = weakref.WeakSet()
os.register_at_fork(after_in_child=_release_all)
