"""Keeps the tracebacks that PyTorch logs off the screen: our error says the same in short."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def withheld(name: str) -> Iterator[list[BaseException]]:
    """Silence the logger `name`, and collect the exceptions that it is given."""
    problems: list[BaseException] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            problems.append(record.exc_info[1])
        return False

    logger = logging.getLogger(name)
    logger.addFilter(collect)
    try:
        yield problems
    finally:
        logger.removeFilter(collect)
