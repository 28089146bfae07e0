"""Quoting the line that an op came from."""

import linecache
from pathlib import Path

MAX_FILE_BYTES = 4 << 20
MAX_LINE_LENGTH = 200


def source_line(file: str, line: int) -> str:
    """The text of a line of Python or MLIR, or "" where it cannot be had.

    A model file may name any path as its source, so no other kind of file is read.
    """
    path = Path(file)
    try:
        readable = (
            path.suffix.lower() in (".py", ".mlir")
            and path.is_file()
            and path.stat().st_size <= MAX_FILE_BYTES
        )
    except (OSError, ValueError):
        return ""
    if readable:
        linecache.checkcache(file)
    elif file not in linecache.cache:  # Notebook cells are only there.
        return ""
    text = linecache.getline(file, line).strip().expandtabs(4)
    return text if len(text) <= MAX_LINE_LENGTH else text[: MAX_LINE_LENGTH - 3] + "..."
