"""Starting another process of this Python."""

import sys


def command(code: str, *options: str) -> list[str]:
    """The command that runs `code`, in which no file of the working folder can hide a module.

    That is what `-P` does, which Python 3.10 lacks. `code` may use `sys`.
    """
    prelude = "import sys; sys.path[:] = filter(None, sys.path)"
    return [sys.executable, *options, "-c", f"{prelude}; {code}"]
